//go:build !cgo

package results

// Without cgo the driver is a stub that has no error types.
const haveSQLite = false

func sqliteFault(error) *fault { return nil }
