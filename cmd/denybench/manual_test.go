package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/denybench/denybench/internal/testenv"
)

// page is what the tests need of a page of the manual.
type page struct {
	// name is its path from the checkout's root.
	name                  string
	blocks                []block
	spans, links, anchors []string
}

// block is a block of code. Its info is the words after the opening fence.
type block struct {
	info []string
	text string
}

func readManual(t *testing.T) []page {
	t.Helper()
	pages := []page{readPage(t, "README.md")}
	err := fs.WalkDir(os.DirFS(testenv.Root()), "docs", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".md") {
			pages = append(pages, readPage(t, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func readPage(t *testing.T, name string) page {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	p := page{name: name}
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	_ = ast.Walk(markdown.Parser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			b := block{text: string(node.Lines().Value(source))}
			if node.Info != nil {
				b.info = strings.Fields(string(node.Info.Value(source)))
			}
			p.blocks = append(p.blocks, b)
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, block{text: string(node.Lines().Value(source))})
		case *ast.CodeSpan:
			span := ""
			for part := node.FirstChild(); part != nil; part = part.NextSibling() {
				span += string(part.(*ast.Text).Value(source))
			}
			p.spans = append(p.spans, span)
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			id, _ := node.AttributeString("id")
			p.anchors = append(p.anchors, string(id.([]byte)))
		}
		return ast.WalkContinue, nil
	})
	return p
}

func TestManualLinks(t *testing.T) {
	pages := readManual(t)
	linked := map[string]bool{"README.md": true}
	for _, p := range pages {
		for _, link := range p.links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := p.name
			if file != "" {
				target = filepath.Join(filepath.Dir(p.name), file)
			}
			linked[target] = linked[target] || target != p.name
			if _, err := os.Stat(filepath.Join(testenv.Root(), target)); err != nil {
				t.Errorf("%s links to %s, which is not there", p.name, link)
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors, anchor) {
				t.Errorf("%s links to %s, which is no heading", p.name, link)
			}
		}
	}
	for _, p := range pages {
		if !linked[p.name] {
			t.Errorf("no page links to %s", p.name)
		}
	}
}

// A command in running text has placeholders and cannot be run, but its names can be checked.
func TestManualNamesRealCommands(t *testing.T) {
	root := (&app{}).root()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	for _, p := range readManual(t) {
		for _, span := range p.spans {
			if words := strings.Fields(span); len(words) > 1 && words[0] == "denybench" {
				if wrong := unknownWord(root, words[1:]); wrong != "" {
					t.Errorf("%s: `%s` has no %s", p.name, span, wrong)
				}
			}
		}
	}
}

func unknownWord(cmd *cobra.Command, words []string) string {
	for _, word := range words {
		name, isFlag := strings.CutPrefix(word, "--")
		name, _, _ = strings.Cut(name, "=")
		switch {
		case word == "--":
			return ""
		case isFlag && name != "help" && cmd.Flag(name) == nil:
			return word
		case !isFlag && cmd.HasSubCommands():
			i := slices.IndexFunc(cmd.Commands(), func(c *cobra.Command) bool { return c.Name() == word })
			if i < 0 {
				return word
			}
			cmd = cmd.Commands()[i]
		}
	}
	return ""
}
