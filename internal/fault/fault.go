// Package fault lets a test make the disk fail.
package fault

// Hook is set only by tests. It is asked before each "write", "sync" and "rename" of a path. Its error takes the operation's place.
var Hook func(operation, path string) error

// Or does an operation, unless the hook refuses it.
func Or(operation, path string, do func() error) error {
	if Hook != nil {
		if err := Hook(operation, path); err != nil {
			return err
		}
	}
	return do()
}
