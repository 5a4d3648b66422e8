package main

import (
	"fmt"
	"go/types"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/tools/go/packages"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/internal/repair"
	"github.com/denybench/denybench/internal/report"
	"github.com/denybench/denybench/internal/study"
	"github.com/denybench/denybench/results"
)

const module = "github.com/denybench/denybench"

// printed holds what each command writes as JSON.
var printed = map[string]any{
	"check": report.Check{}, "study": study.Study{}, "corpus list": corpus.Candidate{}, "runs": results.Run{},
	"audit": report.Audit{}, "diff": report.Diff{}, "generate": report.Generation{}, "lint": report.Lint{}, "repair": repair.Result{},
	"match": answer{}, "exec": execution{}, "doctor": diagnosis{}, "corpus verify": lab.Verification{},
}

// What a release offered stays. -update adds lines to the file, and never takes one out.
func TestPromisedNamesRemain(t *testing.T) {
	const file = "testdata/promised.txt"
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	now := names{}
	now.command((&app{}).root())
	for command, value := range printed {
		now.json(command+": ", reflect.TypeOf(value))
	}
	now.exports(t)

	promised := names{}
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if promised[line] = true; !now[line] {
			t.Errorf("promised, and gone or changed: %s", line)
		}
	}
	for line := range now {
		if !promised[line] && !*update {
			t.Errorf("new; hide it, or promise it for good with -update: %s", line)
		}
	}
	if *update {
		maps.Copy(promised, now)
		if err := os.WriteFile(file, []byte(strings.Join(slices.Sorted(maps.Keys(promised)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// names is a set of lines of the file.
type names map[string]bool

func (n names) add(format string, args ...any) { n[fmt.Sprintf(format, args...)] = true }

func (n names) command(cmd *cobra.Command) {
	n.add("command %s", cmd.CommandPath())
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		for value := range strings.SplitSeq(f.Value.Type(), "|") {
			n.add("command %s --%s %s", cmd.CommandPath(), f.Name, value)
		}
	})
	for _, sub := range cmd.Commands() {
		n.command(sub)
	}
}

// json adds the fields under path. within holds the types on the way there, since some hold themselves.
func (n names) json(path string, t reflect.Type, within ...reflect.Type) {
	if slices.Contains(within, t) {
		return
	}
	within = append(within, t)
	switch t.Kind() {
	case reflect.Pointer:
		n.json(path, t.Elem(), within...)
	case reflect.Slice, reflect.Map:
		n.json(path+"[]", t.Elem(), within...)
	case reflect.Struct:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" && field.Anonymous {
				n.json(path, field.Type, within...)
			} else if name != "" && name != "-" {
				n.add("json %s.%s", path, name)
				n.json(path+"."+name, field.Type, within...)
			}
		}
	}
}

func (n names) exports(t *testing.T) {
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName}, module+"/...")
	if err != nil {
		t.Fatal(err)
	}
	var public []string
	for _, p := range all {
		if p.Name != "main" && !strings.Contains(p.PkgPath, "/internal/") {
			public = append(public, p.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, public...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages do not load: %v", err)
	}
	for _, p := range loaded {
		for _, name := range p.Types.Scope().Names() {
			n.object(strings.TrimPrefix(p.PkgPath, module+"/"), p.Types.Scope().Lookup(name))
		}
	}
}

// object follows an alias, since the fields and methods of an internal type are promised through it.
func (n names) object(owner string, o types.Object) {
	if !o.Exported() {
		return
	}
	name := owner + "." + o.Name()
	if _, isType := o.(*types.TypeName); !isType {
		n.add("go %s %s", name, spell(o.Type()))
		return
	}
	n.add("go %s", name)
	if fields, ok := o.Type().Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			n.object(name, field)
		}
	}
	withMethods := o.Type()
	if !types.IsInterface(withMethods) {
		withMethods = types.NewPointer(withMethods)
	}
	for method := range types.NewMethodSet(withMethods).Methods() {
		n.object(name, method.Obj())
	}
}

// spell leaves out the names of parameters, which no caller depends on.
func spell(t types.Type) string {
	f, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(tuple *types.Tuple) string {
		var parts []string
		for v := range tuple.Variables() {
			parts = append(parts, spell(v.Type()))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	if f.Variadic() {
		return "variadic func" + list(f.Params()) + list(f.Results())
	}
	return "func" + list(f.Params()) + list(f.Results())
}
