package shell

import "strings"

// Feature is a set of the shell's constructs.
type Feature uint32

// What joins and encloses commands.
const (
	List         Feature = 1 << iota // ; && || or a new line
	Pipe                             // |
	Background                       // &
	Negation                         // !
	Timed                            // the time keyword
	Subshell                         // ( )
	Group                            // { }
	Branch                           // if
	Loop                             // for, while, until, select
	Case                             // case
	Function                         // a function's definition
	Test                             // [[ ]]
	Exotic                           // (( )), let, an array
	Coprocess                        // coproc
	Substitution                     // $( ) or backticks
	Process                          // <( ) or >( )
	Unparsed                         // a syntax error, or a line beyond the limits

	// What a word may hold, beside Substitution and Process.

	Variable     // $X
	Parameter    // ${X}, with any operator
	Arithmetic   // $(( ))
	DollarQuote  // $'...' or $"..."
	Glob         // an unquoted * ? or [ ]
	Brace        // {a,b} or {1..3}
	Tilde        // a leading unquoted ~
	Continuation // a backslash and a new line inside the word
	EscapedBlank // a backslash before a blank

	// Expansions holds the features that leave a command simple.
	Expansions = Variable | Parameter | Arithmetic | DollarQuote | Glob | Brace | Tilde | Continuation | EscapedBlank
)

// Has reports whether f holds any of the features in other.
func (f Feature) Has(other Feature) bool { return f&other != 0 }

// Line is the structure of a command line.
type Line struct {
	// Steps holds every simple command, at any depth, in source order.
	Steps []Step
	// Uses holds every feature that occurs anywhere.
	Uses Feature
	// Stages is the text between the pipes that no bracket or keyword encloses,
	// less the redirections. It is empty without such a pipe.
	Stages []string
	// Clauses holds the loops, cases, functions, tests and sums that nothing encloses.
	Clauses []Clause
}

// Clause is a compound command as written, without its redirections.
type Clause struct {
	Text string
	Kind Feature
}

// Step is one simple command. The redirections of a compound command make a step
// with no words.
type Step struct {
	// Text is the assignments and words as written, without the redirections.
	Text string
	// Source is the command as written, up to the first redirection that follows a
	// word. Here-strings stay in it.
	Source    string
	Assigns   []Assign
	Words     []Word
	Redirects []Redirect
	// Within holds the constructs that enclose the step.
	Within Feature
	// Optional marks a step that follows ||.
	Optional bool
	// Start and End place the step in the line, with its redirections and the bodies
	// of its here-documents. Both are 0 in a line that does not parse.
	Start, End int
}

// Assign is NAME=value.
type Assign struct {
	Name  string
	Value Word
}

// Redirect is one redirection. For a here-document, Target is the body.
type Redirect struct {
	// Op is the operator without its descriptor, such as ">>" or "<<".
	Op string
	// Descriptor is what stands before Op, such as "2", if anything does.
	Descriptor string
	Target     Word
	// Quoted marks a here-document whose body is not expanded.
	Quoted bool
}

// NamesFile reports whether Target is a path: not a descriptor, a here-document or
// a here-string.
func (r Redirect) NamesFile() bool {
	copies := strings.HasSuffix(r.Op, "&") && strings.Trim(r.Target.Text, "0123456789-") == ""
	return !copies && !strings.HasPrefix(r.Op, "<<")
}

// Word is one argument.
type Word struct {
	// Raw is the word as written.
	Raw string
	// Text is Raw without its quotes and backslashes. Expansions stay as written.
	Text string
	Uses Feature
	// Refs locates each plain $NAME in Text.
	Refs []Ref
}

// Ref is the place of a $NAME in a word's text.
type Ref struct {
	Start, End int
	Quoted     bool
}

// Texts returns the text of each word.
func Texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}
