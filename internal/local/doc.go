// Package local starts runners in Linux namespaces, on this machine.
package local
