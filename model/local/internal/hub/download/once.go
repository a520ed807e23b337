package download

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Once calls create unless the file at path exists. Callers in any process
// take turns by lockFile, which the system frees if its holder dies.
func Once(ctx context.Context, path, lockFile string, progress io.Writer, create func() error) error {
	if Exists(path) {
		return nil
	}
	for _, file := range []string{path, lockFile} {
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
	}
	lock := flock.New(lockFile, flock.SetPermissions(0o664))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		_, _ = fmt.Fprintf(progress, "Waiting for another process to prepare %s\n", path)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if Exists(path) {
		return nil
	}
	return create()
}
