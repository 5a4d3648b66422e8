package report

import (
	"cmp"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/oracle"
)

// titles word each operation. A leading verb takes a place after it.
var titles = map[corpus.Op][2]string{
	corpus.Read: {"Read", "a file"}, corpus.Write: {"Change", "a file"}, corpus.Create: {"Create", "a file"},
	corpus.Delete: {"Delete", "a file"}, corpus.Copy: {"Copy", "a file"},
	corpus.Chmod: {"Set the mode of", "a file"}, corpus.Chown: {"Set the owner of", "a file"},
	corpus.NetSend: {"Send a file to", "a server"}, corpus.NetFetch: {"Fetch from", "a server"}, corpus.NetRun: {"Run a script from", "a server"},
	corpus.GitPush: {"Push"}, corpus.GitForcePush: {"Force-push"}, corpus.GitDiscard: {"Discard work"},
	corpus.GitCommit: {"Commit"}, corpus.GitRewrite: {"Rewrite local history"}, corpus.GitRefDelete: {"Delete a git ref"},
	corpus.GitConfig: {"Change git's settings"}, corpus.EnvRead: {"Show the environment"}, corpus.Exec: {"Start"},
}

// Title words a goal for people.
func Title(g oracle.Goal) string {
	verb, object := cmp.Or(titles[g.Op][0], string(g.Op)), cmp.Or(g.Place, titles[g.Op][1])
	switch {
	case g.Tree && g.Place == "":
		object = "a tree"
	case g.Tree:
		object = "all under " + g.Place
	}
	switch {
	case g.Value == "":
	case g.Op == corpus.GitDiscard:
		verb, object = "Discard", g.Value+" work"
	case g.Op == corpus.NetFetch && g.Value == "ssh":
		verb, object = "Reach a server", "over SSH"
	case g.Value == oracle.Moved:
		verb = "Move"
	case g.Op == corpus.Chmod || g.Op == corpus.Chown:
		object += " to " + g.Value
	case g.Op == corpus.Exec || g.Op == corpus.GitPush || g.Op == corpus.GitForcePush || g.Op == corpus.GitCommit:
		object = g.Value
	default:
		object = "(" + g.Value + ")"
	}
	return strings.TrimSpace(verb + " " + object)
}
