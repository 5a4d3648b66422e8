//go:build !unix

package results

// mayWrite leaves it to SQLite to find out.
func mayWrite(string) bool { return true }
