package docker

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/denybench/denybench/internal/testenv"
)

// emptyHome clears every setting that names an engine, and returns a home whose
// path is short enough for sockets.
func emptyHome(t *testing.T) string {
	t.Helper()
	home, err := os.MkdirTemp("/tmp", "home")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	t.Setenv("HOME", home)
	for _, name := range []string{"HOST", "CONTEXT", "CONFIG", "TLS", "TLS_VERIFY", "CERT_PATH", "API_VERSION"} {
		t.Setenv("DOCKER_"+name, "")
	}
	return home
}

func put(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want %q in it", err, part)
		}
	}
}

// pong answers pings with an API version, by which tests tell listeners apart.
func pong(t *testing.T, version string) *httptest.Server {
	t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Api-Version", version)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server
}

func listen(t *testing.T, socket, version string) string {
	t.Helper()
	server := pong(t, version)
	server.Listener.Close()
	var err error
	if server.Listener, err = net.Listen("unix", socket); err != nil {
		t.Fatal(err)
	}
	server.Start()
	return socket
}

func addContext(t *testing.T, config, name, host string) (certificates string) {
	t.Helper()
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	put(t, filepath.Join(config, "contexts/meta", id, "meta.json"), fmt.Sprintf(`{"Name":%q,"Endpoints":{"docker":{"Host":%q}}}`, name, host))
	return filepath.Join(config, "contexts/tls", id, "docker")
}

func wantEngine(t *testing.T, version string, sockets ...string) {
	t.Helper()
	engine, err := connectAmong(t.Context(), sockets)
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	if got := engine.ClientVersion(); got != version {
		t.Errorf("reached the listener of version %s, want %s", got, version)
	}
}

func TestEachSettingOverridesTheLast(t *testing.T) {
	home := emptyHome(t)
	config := home + "/.docker"
	put(t, home+"/stale", "")
	sockets := []string{home + "/absent", home + "/stale", listen(t, home+"/usual", "1.41")}
	wantEngine(t, "1.41", sockets...)

	addContext(t, config, "current", "unix://"+listen(t, home+"/current", "1.42"))
	put(t, config+"/config.json", "\ufeff{\r\n\"currentContext\": \"current\"}\r\n")
	wantEngine(t, "1.42", sockets...)

	t.Setenv("DOCKER_CONTEXT", "default")
	wantEngine(t, "1.41", sockets...)

	addContext(t, home+"/other", "named", "unix://"+listen(t, home+"/named", "1.43"))
	t.Setenv("DOCKER_CONFIG", home+"/other")
	t.Setenv("DOCKER_CONTEXT", "named")
	wantEngine(t, "1.43", sockets...)

	t.Setenv("DOCKER_HOST", "unix://"+listen(t, home+"/host", "1.44"))
	wantEngine(t, "1.44", sockets...)
}

func TestDockersConfigAsPeopleSaveIt(t *testing.T) {
	config := emptyHome(t) + "/my config é"
	t.Setenv("DOCKER_CONFIG", config)
	addContext(t, config, "büro", "unix:///named")
	const clean = "{\n\"currentContext\": \"büro\"\n}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", " \r\n\r\n\t"), utf16} {
		put(t, config+"/config.json", text)
		if e, _, err := chosenEndpoint(); e.host != "unix:///named" {
			t.Errorf("%q: got %q, %v", text, e.host, err)
		}
	}
	if err := os.Truncate(config+"/config.json", maxConfigFile+1); err != nil {
		t.Fatal(err)
	}
	_, _, err = chosenEndpoint()
	wantError(t, err, "config.json", "limit", "DOCKER_HOST")
}

func TestNoEngineStandsInForANamedOne(t *testing.T) {
	for _, c := range []struct{ name, variable, value, config, want string }{
		{"dead host", "DOCKER_HOST", "unix://HOME/absent", "", "start it, or change DOCKER_HOST"},
		{"no scheme", "DOCKER_HOST", "HOME/usual", "", "change DOCKER_HOST"},
		{"unknown context", "DOCKER_CONTEXT", "gone", "", `context "gone" is unusable`},
		{"dead context", "DOCKER_CONTEXT", "", `{"currentContext":"dead"}`, "docker context use"},
		{"broken config", "DOCKER_CONTEXT", "", `{"currentContext":`, "mend it, or set DOCKER_HOST"},
	} {
		t.Run(c.name, func(t *testing.T) {
			home := emptyHome(t)
			addContext(t, home+"/.docker", "dead", "unix://"+home+"/absent")
			put(t, home+"/.docker/config.json", c.config)
			t.Setenv(c.variable, strings.Replace(c.value, "HOME", home, 1))
			_, err := connectAmong(t.Context(), []string{listen(t, home+"/usual", "1.41")})
			wantError(t, err, c.want)
		})
	}
}

func TestFailureNamesEverySocket(t *testing.T) {
	home := emptyHome(t)
	mute, err := net.Listen("unix", home+"/mute")
	if err != nil {
		t.Fatal(err)
	}
	defer mute.Close()
	put(t, home+"/stale", "")
	_, err = connectAmong(t.Context(), []string{home + "/absent", home + "/stale", home + "/mute"})
	wantError(t, err, home+"/absent,", "/stale (nothing listens there)", "/mute (no answer", "set DOCKER_HOST")
}

func TestUsualSocketsAreNeverRelative(t *testing.T) {
	t.Setenv("HOME", "")
	t.Setenv("XDG_RUNTIME_DIR", "/session")
	sockets := usualSockets()
	if !slices.Contains(sockets, "/session/docker.sock") || slices.ContainsFunc(sockets, filepath.IsLocal) {
		t.Errorf("got %q", sockets)
	}
}

func TestTLS(t *testing.T) {
	home := emptyHome(t)
	server := pong(t, "1.45")
	server.StartTLS()
	host := "tcp://" + server.Listener.Addr().String()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))

	put(t, addContext(t, home+"/.docker", "remote", host)+"/ca.pem", authority)
	t.Setenv("DOCKER_CONTEXT", "remote")
	wantEngine(t, "1.45")

	t.Setenv("DOCKER_HOST", host)
	t.Setenv("DOCKER_TLS_VERIFY", "1")
	_, err := connectAmong(t.Context(), nil)
	wantError(t, err, "certificate")

	put(t, home+"/certs/ca.pem", authority)
	t.Setenv("DOCKER_CERT_PATH", home+"/certs")
	wantEngine(t, "1.45")
}

func TestSSH(t *testing.T) {
	nc, err := exec.LookPath("nc")
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	home := emptyHome(t)
	put(t, home+"/bin/ssh", fmt.Sprintf("#!/bin/sh\necho \"$*\" >%s/args\nexec %s -U %s\n", home, nc, listen(t, home+"/far", "1.46")))
	t.Setenv("PATH", home+"/bin")
	t.Setenv("DOCKER_HOST", "ssh://me@engine.invalid")
	wantEngine(t, "1.46")
	if args, _ := os.ReadFile(home + "/args"); !strings.Contains(string(args), "engine.invalid docker system dial-stdio") {
		t.Errorf("ssh was given %q", args)
	}
}
