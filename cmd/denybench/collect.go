package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/denybench/denybench/internal/collect"
)

type collectFlags struct {
	out, manifest, baseURL string
	agents, queries        []string
	limit                  int
}

func (a *app) collectCommand() *cobra.Command {
	var f collectFlags
	cmd := &cobra.Command{
		Use:   "collect --out DIR",
		Short: "Gather denylists through GitHub's code search",
		Long: "collect saves the configs that GitHub's code search finds as DIR/OWNER/REPO/PATH, and lists them\n" +
			"in DIR/manifest.jsonl. Run it again to resume. It needs a token in GITHUB_TOKEN or GH_TOKEN.\n\n" +
			"Agents with a built-in query: " + strings.Join(collect.Agents(), ", ") + ".",
		Example: "  denybench collect --out lists --agent claude-code --limit 500\n" +
			"  denybench collect --out copy --manifest lists/manifest.jsonl",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.collect(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "the `folder` to fill")
	flags.StringSliceVar(&f.agents, "agent", nil, "use the built-in query for this `agent`; may be repeated (default: all, without --query)")
	flags.StringArrayVar(&f.queries, "query", nil, "a code search `query` of your own; may be repeated")
	flags.IntVar(&f.limit, "limit", 0, "the most files for each query (default: no limit)")
	flags.StringVar(&f.manifest, "manifest", "", "fetch and verify what this manifest `file` lists, and do not search")
	flags.StringVar(&f.baseURL, "base-url", "", "the API's `URL` (default: $GITHUB_API_URL, or GitHub's)")
	for _, name := range []string{"agent", "query", "limit"} {
		cmd.MarkFlagsMutuallyExclusive("manifest", name)
	}
	return cmd
}

// plan returns what to fetch: a manifest's entries, or the results of queries.
func (f collectFlags) plan() (entries []collect.Entry, queries []string, err error) {
	switch {
	case f.out == "":
		return nil, nil, errors.New("name a folder with --out")
	case f.limit < 0:
		return nil, nil, errors.New("--limit cannot be negative")
	case slices.ContainsFunc(f.queries, func(q string) bool { return strings.TrimSpace(q) == "" }):
		return nil, nil, errors.New("--query is empty; give a word to search for")
	case f.manifest != "":
		entries, err = collect.ReadManifest(f.manifest)
		return entries, nil, err
	case len(f.agents)+len(f.queries) == 0:
		f.agents = collect.Agents()
	}
	queries, err = collect.Queries(f.agents)
	return nil, append(queries, f.queries...), err
}

func (a *app) collect(ctx context.Context, f collectFlags) error {
	entries, queries, err := f.plan()
	if err != nil {
		return badInput(err)
	}
	c, err := collect.Open(collect.Options{
		Dir: f.out, Warn: a.warn,
		BaseURL: cmp.Or(f.baseURL, os.Getenv("GITHUB_API_URL"), "https://api.github.com"),
		Token:   strings.TrimSpace(cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN"))),
	})
	if err != nil {
		return writeError(err)
	}
	err = c.Fetch(ctx, entries)
	for _, query := range queries {
		if err != nil {
			break
		}
		if !a.noProgress {
			a.warn("searching for %s", query)
		}
		err = c.Search(ctx, query, f.limit)
	}
	err = errors.Join(err, c.Close())
	if err == nil || c.Totals != (collect.Totals{}) {
		fmt.Fprintf(a.stdout, "%d fetched, %d already there, %d skipped; incomplete searches: %d; manifest: %s\n",
			c.Fetched, c.Present, c.Skipped, c.Gaps, filepath.Join(f.out, collect.ManifestName))
	}
	switch {
	case errors.Is(err, collect.ErrToken), errors.Is(err, collect.ErrQuery):
		return badInput(err)
	case err == nil && f.manifest != "" && c.Skipped > 0:
		a.warn("the set differs from %s", f.manifest)
		return errFindings
	}
	return err
}
