package opencode

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/denybench/denybench/gate/internal/jsonpos"
	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/internal/textfile"
)

// maxValues bounds what the aliases in front matter may expand to.
const maxValues = 100_000

// document is one file, as settings.
type document struct {
	root *setting
	// agent is the name of the agent that a Markdown file defines.
	agent string
	fault *jsonpos.Fault
}

func parse(file policy.File) document {
	text, encoding := textfile.Decode(file.Data)
	var doc document
	if matter, ok := frontMatter(text); ok || path.Ext(file.Path) == ".md" {
		doc = parseAgent(file, matter)
	} else {
		doc = parseConfig(file, text)
	}
	if encoding == textfile.UTF16LE || encoding == textfile.UTF16BE {
		doc.fault = &jsonpos.Fault{Line: 1, Column: 1, Message: "the file is " + string(encoding) + ", not UTF-8"}
	}
	return doc
}

func parseConfig(file policy.File, text string) document {
	switch value := jsonpos.Parse(text); {
	case text == "":
		return document{root: object()}
	case value.Kind() == jsonpos.Absent:
		return document{root: object(), fault: jsonpos.Lenient(text)}
	case value.Kind() != jsonpos.Object:
		return document{root: object(), fault: value.Faultf("the file holds %s, not an object", value.Kind())}
	default:
		return document{root: fromJSON(file.Name, value)}
	}
}

// frontMatter returns the YAML at the head of a Markdown file. The opening dashes
// stay, so that its lines are numbered as the file's.
func frontMatter(text string) (string, bool) {
	if !strings.HasPrefix(text, "---") {
		return "", false
	}
	matter, _, _ := strings.Cut(strings.ReplaceAll(text, "\r\n", "\n"), "\n---")
	return matter, true
}

var (
	// colonInProse is a top-level value that is not YAML, but that opencode repairs.
	colonInProse = regexp.MustCompile(`(?m)^(\w+):[ \t]+[^"'{|>\s].*:.*$`)
	yamlError    = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
)

func parseAgent(file policy.File, matter string) document {
	doc := document{root: object(), agent: strings.TrimSuffix(path.Base(file.Path), ".md")}
	var node yaml.Node
	if err := yaml.Unmarshal([]byte(colonInProse.ReplaceAllString(matter, "$1: prose")), &node); err != nil {
		doc.fault = &jsonpos.Fault{Line: 1, Column: 1, Message: "the front matter is not YAML: " + yamlError.ReplaceAllString(err.Error(), "")}
		if at := yamlError.FindStringSubmatch(err.Error()); at != nil && at[1] != "" {
			doc.fault.Line, _ = strconv.Atoi(at[1]) // The pattern admits only digits.
		}
		return doc
	}
	if len(node.Content) == 0 {
		return doc
	}
	budget := maxValues
	agent := fromYAML(file.Name, node.Content[0], &budget)
	if budget <= 0 {
		doc.fault = &jsonpos.Fault{Line: 1, Column: 1, Message: fmt.Sprintf("the front matter holds more than %d values", maxValues)}
		return doc
	}
	doc.root.set("agent", object().set(doc.agent, agent))
	return doc
}
