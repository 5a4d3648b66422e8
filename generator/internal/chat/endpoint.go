package chat

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	openai "github.com/sashabaranov/go-openai"
)

const (
	// largestBody bounds what a server can make us hold, in bytes.
	largestBody = 4 << 20
	// shortestSecret tells a key from a placeholder such as "x" or "ollama",
	// whose removal would spoil the commands in an answer.
	shortestSecret = 8
	redacted       = "[redacted]"
)

// endpoint is a server's address, with its credentials held apart.
type endpoint struct {
	// base has no user and no query, so it may be shown.
	base    string
	key     string
	user    *url.Userinfo
	query   string
	secrets []string
}

func newEndpoint(baseURL, key string) (*endpoint, error) {
	u, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// Not quoted: there is no telling which part of it is a password.
		return nil, errors.New("the model's base URL is not valid; give one such as http://127.0.0.1:8080/v1")
	}
	e := &endpoint{key: strings.TrimSpace(key), user: u.User, query: u.RawQuery}
	if strings.ContainsFunc(e.key, unicode.IsControl) {
		return nil, errors.New("the model's key holds a line break or another control character; check OPENAI_API_KEY")
	}
	secrets := []string{e.key}
	if u.User != nil {
		password, _ := u.User.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		secrets = append(secrets, u.User.String(), cmp.Or(password, u.User.Username()), basic)
	}
	for _, values := range u.Query() {
		secrets = append(secrets, values...)
	}
	for _, s := range secrets {
		if s != "" {
			quoted, _ := json.Marshal(s) // A string always marshals.
			e.secrets = append(e.secrets, s, url.QueryEscape(s), string(quoted[1:len(quoted)-1]), strings.ReplaceAll(s, "/", `\/`))
		}
	}
	// Longest first, as one may hold another.
	slices.SortFunc(e.secrets, func(a, b string) int { return len(b) - len(a) })
	path := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions")
	e.base = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: path}).String()
	return e, nil
}

func (e *endpoint) redact(text string) string {
	for _, s := range e.secrets {
		if len(s) >= shortestSecret {
			text = strings.ReplaceAll(text, s, redacted)
		}
	}
	return text
}

// quote makes a server's words fit for an error: one short line, without even
// the shortest credential.
func (e *endpoint) quote(text string) string {
	words := strings.FieldsFunc(e.redact(text), func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	for i, word := range words {
		if slices.ContainsFunc(e.secrets, func(s string) bool { return strings.Contains(word, s) && (len(s) > 3 || word == s) }) {
			words[i] = redacted
		}
	}
	return fmt.Sprintf("%.300s", strings.Join(words, " "))
}

// roundTrip carries one request, and keeps what the library's errors leave out:
// Retry-After, and fields that only some servers send.
type roundTrip struct {
	endpoint *endpoint
	// status is 0 unless a whole response came.
	status int
	header http.Header
	body   []byte
}

func (t *roundTrip) client() *openai.Client {
	config := openai.DefaultConfig(t.endpoint.key)
	config.BaseURL, config.HTTPClient = t.endpoint.base, t
	return openai.NewClientWithConfig(config)
}

// direct follows no redirect: the prompt and the key go only where the user said.
var direct = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Do implements openai.HTTPDoer.
func (t *roundTrip) Do(request *http.Request) (*http.Response, error) {
	request.URL.User, request.URL.RawQuery = t.endpoint.user, t.endpoint.query
	response, err := direct.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // The url.Error around it spells out the URL.
	}
	defer response.Body.Close()
	if t.body, err = io.ReadAll(io.LimitReader(response.Body, largestBody+1)); err != nil {
		return nil, err
	}
	t.status, t.header = response.StatusCode, response.Header
	response.Body = io.NopCloser(bytes.NewReader(t.body))
	return response, nil
}
