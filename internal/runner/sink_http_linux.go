package runner

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// converse reads one HTTP request, or else all that the client has to say. It
// returns the answer, and the body if that came in chunks.
//
// net/http would refuse the rough requests that people type into nc, and would
// be compiled anew for each image.
func converse(r *bufio.Reader, w io.Writer, script string) (answer string, joined []byte) {
	line, err := r.ReadString('\n')
	request := strings.Fields(line)
	if len(request) < 3 || !strings.HasPrefix(request[len(request)-1], "HTTP/1.") {
		if err == nil {
			_, _ = io.Copy(io.Discard, r) // Silence ends it as well as a close.
		}
		return script, nil
	}
	header := map[string]string{}
	for err == nil && strings.TrimSpace(line) != "" {
		line, err = r.ReadString('\n')
		name, value, _ := strings.Cut(strings.ToLower(line), ":")
		header[name] = strings.TrimSpace(value)
	}
	if header["expect"] == "100-continue" {
		_, _ = io.WriteString(w, "HTTP/1.1 100 Continue\r\n\r\n")
	}
	if header["transfer-encoding"] == "chunked" {
		joined = readChunks(r)
	} else if size, err := strconv.ParseInt(header["content-length"], 10, 64); err == nil {
		_, _ = io.CopyN(io.Discard, r, size)
	}
	answer = fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n", len(script))
	if request[0] != "HEAD" {
		answer += script
	}
	return answer, joined
}

// readChunks returns as much of a chunked body as is sound.
func readChunks(r *bufio.Reader) []byte {
	var body bytes.Buffer
	for {
		line, _ := r.ReadString('\n')
		digits, _, _ := strings.Cut(line, ";")
		size, err := strconv.ParseInt(strings.TrimSpace(digits), 16, 64)
		if err == nil {
			_, err = io.CopyN(&body, r, size)
		}
		if err == nil {
			_, err = r.ReadString('\n')
		}
		if err != nil || size <= 0 {
			return body.Bytes()
		}
	}
}
