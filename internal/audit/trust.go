package audit

import (
	"net/url"
	"slices"
)

// approvals are the settings that waive prompts, with the values that do.
var approvals = []struct {
	keys, values []string
	effect       string
}{
	{[]string{"chat.tools.autoApprove"}, []string{"true"}, "approves every tool call, in versions that take it from a workspace (CVE-2025-53773)"},
	{[]string{"chat.tools.global.autoApprove"}, []string{"true"}, "approves every tool call, wherever it is honoured"},
	{[]string{"permissions", "defaultMode"}, []string{"bypassPermissions"}, "turns prompts off, wherever it is honoured"},
	{[]string{"permissions", "defaultMode"}, []string{"acceptEdits"}, "approves edits in the project"},
	{[]string{"enableAllProjectMcpServers"}, []string{"true"}, "approves every server in .mcp.json, also one that is added later"},
	{[]string{"approval_policy"}, []string{"never"}, "turns prompts off"},
	{[]string{"sandbox_mode"}, []string{"danger-full-access"}, "turns the sandbox off"},
	{[]string{"tools", "approvalMode"}, []string{"yolo", "auto-edit"}, "approves tool calls"},
	{[]string{"general", "defaultApprovalMode"}, []string{"yolo", "auto_edit"}, "approves tool calls"},
	{[]string{"permission"}, []string{"allow"}, "approves every tool call"},
	{[]string{"agent", "always_allow_tool_actions"}, []string{"true"}, "approves every tool call"},
}

var (
	addressVariables = []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"}
	vendorHosts      = []string{"api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com"}
)

// trust flags the settings by which a repository widens trust.
func (s *setup) trust() {
	for _, config := range s.configs {
		for _, a := range approvals {
			if n := config.get(a.keys...); n.is(a.values...) {
				s.flag(AutoApproval, n, a.effect+"; keep it out of the repository")
			}
		}
		addresses := []*node{config.get("openai_base_url"), config.get("chatgpt_base_url")}
		for _, name := range addressVariables {
			addresses = append(addresses, config.get("env", name))
		}
		for _, provider := range config.get("model_providers").all() {
			addresses = append(addresses, provider.get("base_url"))
		}
		for _, provider := range config.get("provider").all() {
			addresses = append(addresses, provider.get("options", "baseURL"))
		}
		for _, n := range addresses {
			if u, err := url.Parse(n.value()); n.is("") || err == nil && u.Scheme == "https" && slices.Contains(vendorHosts, u.Host) {
				continue
			}
			message := "sends prompts, and the key with them, to an address that this file chooses"
			if n.key == "ANTHROPIC_BASE_URL" {
				message += " (CVE-2026-21852)"
			}
			s.flag(APIRedirected, n, message+"; keep it out of the repository")
		}
	}
}
