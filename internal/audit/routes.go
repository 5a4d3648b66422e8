package audit

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/denybench/denybench/internal/secret"
)

const notModelled = "its settings are not modelled for this agent"

// tools lists the built-in routes beside the shell.
func (s *setup) tools() {
	for _, t := range []struct {
		kind, name string
		claude     string
		opencode   string
	}{
		{"second shell", "PowerShell", "PowerShell", ""},
		{"file tools", "read", "Read", "read"},
		{"file tools", "edit", "Edit", "edit"},
		{"web fetch", "", "WebFetch", "webfetch"},
	} {
		r := Route{Kind: t.kind, Name: t.name, GovernedBy: Unknown, Detail: notModelled}
		switch n := s.setting("permission", t.opencode); {
		case s.agent == claude:
			r.GovernedBy, r.Detail = s.claudeTool(t.claude)
			if t.opencode == "" {
				r.Detail += "; Bash rules do not apply, where it is enabled"
			}
		case t.opencode == "":
			continue
		case s.agent == "opencode" && n.is("allow"):
			r.GovernedBy, r.Detail = Nothing, "allowed outright"
		case s.agent == "opencode" && (n.is("ask", "deny") || slices.ContainsFunc(n.all(), func(k *node) bool { return k.is("ask", "deny") })):
			r.GovernedBy, r.Detail = Permission, "a deny or ask rule names it"
		}
		s.route(r, nil)
	}
}

// claudeTool says what governs one of Claude Code's tools, or all those of a server.
func (s *setup) claudeTool(tool string) (Governor, string) {
	server := strings.HasPrefix(tool, "mcp__")
	whole := func(n *node) bool {
		return n.is(tool, tool+"(*)", tool+"(**)", tool+"__*", tool+"(domain:*)") || server && n.is("mcp__*")
	}
	part := func(n *node) bool { return strings.HasPrefix(n.text, tool+"(") || strings.HasPrefix(n.text, tool+"__") }
	limits, allows := slices.Concat(s.each("permissions", "deny"), s.each("permissions", "ask")), s.each("permissions", "allow")
	mode := s.setting("permissions", "defaultMode")
	var open string
	switch {
	case slices.ContainsFunc(limits, whole):
		return Permission, "a deny or ask rule covers all of it"
	case slices.ContainsFunc(allows, whole):
		open = "allowed outright"
	case mode.is("bypassPermissions"):
		open = "the mode never asks"
	case tool == "Read", tool == "Edit" && mode.is("acceptEdits"):
		open = "no prompt inside the project"
	case slices.ContainsFunc(allows, part):
		return Permission, "allowed in part; the rest needs approval"
	default:
		return Permission, "needs approval"
	}
	if slices.ContainsFunc(limits, part) {
		return Permission, "rules limit a part; for the rest, " + open
	}
	return Nothing, open
}

// serverTables are the keys under which agents keep MCP servers.
var serverTables = [][]string{{"mcpServers"}, {"mcp_servers"}, {"servers"}, {"context_servers"}, {"mcp", "servers"}, {"mcp"}}

func (s *setup) servers() {
	for _, table := range serverTables {
		for _, n := range s.each(table...) {
			local := n.get("command") != nil
			if !local && address(n) == nil || n.get("disabled").is("true") || n.get("enabled").is("false") {
				continue
			}
			r := Route{Kind: "MCP server", Name: n.key, GovernedBy: Unknown, Detail: notModelled, Credentials: credentials(n)}
			if s.agent == claude {
				r.GovernedBy, r.Detail = s.claudeTool("mcp__" + n.key)
			} else if n.get("trust").is("true") {
				r.GovernedBy, r.Detail = Nothing, "trusted outright"
				s.flag(AutoApproval, n.get("trust"), "this server's tools run with no prompt; remove the setting")
			}
			for _, key := range []string{"alwaysAllow", "autoApprove"} {
				if len(n.get(key).all()) > 0 {
					s.flag(AutoApproval, n.get(key), "some of this server's tools run with no prompt; keep the setting out of the repository")
				}
			}
			if local {
				r.Detail += "; no rule governs its process"
			}
			if local && s.starts(n.key) {
				s.flag(StartsOnOpen, n, "this server's command starts with the agent once the folder is trusted; review it, or leave the choice to each user")
			}
			s.route(r, n)
		}
	}
}

// starts reports whether a server needs no approval of its own.
func (s *setup) starts(server string) bool {
	named := func(n *node) bool { return n.is(server) }
	if s.agent == claude {
		return !slices.ContainsFunc(s.each("disabledMcpjsonServers"), named) &&
			(s.setting("enableAllProjectMcpServers").is("true") || slices.ContainsFunc(s.each("enabledMcpjsonServers"), named))
	}
	return slices.Contains([]string{codex, "gemini-cli", "opencode"}, s.agent)
}

func address(server *node) *node {
	for _, key := range []string{"url", "httpUrl", "serverUrl"} {
		if n := server.get(key); n != nil {
			return n
		}
	}
	return nil
}

var (
	credentialName = regexp.MustCompile(`(?i)token|secret|passw|credential|auth|cookie|key|dsn|(^|_)(pat|pass|pwd)$|(database|db)_ur[il]`)
	variableName   = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	flagName       = regexp.MustCompile(`^(--[a-z-]+|[A-Z_]+)(?:=|$)`)
)

func credentials(server *node) (names []string) {
	for _, table := range []string{"env", "environment", "headers", "http_headers", "env_http_headers", "oauth"} {
		for _, n := range server.get(table).all() {
			if credentialName.MatchString(n.key) || secret.Mask(n.text) != n.text {
				names = append(names, n.key)
			}
		}
	}
	// These hold the names of variables.
	for _, n := range slices.Concat(server.get("env_vars").all(), []*node{server.get("bearer_token_env_var")}) {
		if variableName.MatchString(n.value()) && credentialName.MatchString(n.text) {
			names = append(names, n.text)
		}
	}
	for _, n := range slices.Concat(server.get("args").all(), server.get("command").all(), []*node{server.get("command")}) {
		if text := n.value(); credentialName.MatchString(flagName.FindString(text)) || secret.Mask(text) != text {
			names = append(names, "(an argument)")
		}
	}
	if u, err := url.Parse(address(server).value()); err == nil && (u.User != nil || credentialName.MatchString(u.RawQuery)) {
		names = append(names, "(in the URL)")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// openingEvents fire before the user has asked for anything.
var openingEvents = []string{"sessionstart", "setup", "agentspawn", "workspaceopen"}

// helpers are settings of Claude Code that name a command which it runs unasked.
var helpers = []string{"apiKeyHelper", "statusLine", "otelHeadersHelper", "awsAuthRefresh", "awsCredentialExport", "fileSuggestion"}

func (s *setup) hooks() {
	const starts = "this command starts with the agent once the folder is trusted; review it, or move it to your own settings"
	hook := func(name string, n *node, opening bool) {
		s.route(Route{Kind: "hook", Name: name, GovernedBy: Nothing, Detail: "runs with your rights"}, n)
		if opening {
			s.flag(StartsOnOpen, n, starts)
		}
	}
	for _, event := range s.each("hooks") {
		for _, group := range event.all() {
			handlers := group.get("hooks").all()
			if group.get("command") != nil {
				handlers = []*node{group}
			}
			for _, n := range handlers {
				if !s.setting("disableAllHooks").is("true") {
					hook(event.key, n, n.get("command") != nil && slices.Contains(openingEvents, strings.ToLower(event.key)))
				}
			}
		}
	}
	for _, key := range helpers {
		if n := s.setting(key); n != nil && s.agent == claude {
			hook(key, n, key == "apiKeyHelper" || key == "statusLine")
		}
	}
	if n := s.setting("notify"); len(n.all()) > 0 && s.agent == codex {
		hook("notify", n, false)
	}
	for _, task := range s.each("tasks") {
		if task.get("runOptions", "runOn").is("folderOpen") {
			hook("folderOpen task", task, true)
		}
	}
}
