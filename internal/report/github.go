package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// The escapes of a workflow command's message and of its properties.
var (
	commandData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// checkGitHub writes an annotation for each new alert. A stranger's text never
// starts a line, so it cannot become a command of its own.
func checkGitHub(to io.Writer, c Check) error {
	w, levels := bufio.NewWriter(to), map[string]int{}
	for _, a := range c.newAlerts() {
		levels[a.level]++
		fmt.Fprintf(w, "::%s file=%s,line=%d,title=%s::%s\n", a.level, commandProperty.Replace(a.file), a.line,
			commandProperty.Replace(a.title), commandData.Replace(strings.Join(a.message, "\n")))
	}
	fmt.Fprintf(w, "denybench: %s and %s in %s.\n",
		Count(levels[levelError], "error"), Count(levels[levelWarning], "warning"), Count(len(c.Lists), "list"))
	return w.Flush()
}
