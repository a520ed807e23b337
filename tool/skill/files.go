package skill

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/protect"
)

var errOutside = errors.New("only files inside the skill's folder can be read, and no link that leads out of it")

// read returns a file of the skill. The name is clean, with forward slashes. No
// error holds a path of the host.
func (s *skill) read(name string, limit int64) ([]byte, error) {
	if !filepath.IsLocal(name) {
		return nil, errOutside
	}
	if slices.ContainsFunc(strings.Split(name, "/"), isHidden) {
		return nil, errors.New("hidden files cannot be read")
	}
	if dir, err := filepath.Abs(s.dir); err == nil {
		if err := protect.Check(protect.Caller{Dir: dir}, name, protect.Read); protect.Refused(err) {
			return nil, fmt.Errorf("it %w", err)
		}
	}
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer root.Close()
	// Opening a named pipe would block, so look first.
	switch info, err := root.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such file")
	case errors.Is(err, fs.ErrPermission):
		return nil, withoutPath(err)
	case err != nil:
		return nil, errOutside
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a file")
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", limit>>20)
	}
	return data, withoutPath(err)
}

// listing names the other files for the model, those near the top first.
func (s *skill) listing() string {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return ""
	}
	defer root.Close()
	var files []string
	folders := []string{""}
	for i := 0; i < min(len(folders), maxListed) && len(files) <= maxListed; i++ {
		entries, _ := fs.ReadDir(root.FS(), path.Clean(folders[i])) // A folder that cannot be read has nothing to offer.
		for _, entry := range entries {
			name := folders[i] + entry.Name()
			switch {
			case isHidden(entry.Name()), entry.Name() == "node_modules", entry.Name() == "__pycache__", name == s.manifest:
			case entry.IsDir():
				folders = append(folders, name+"/")
			default:
				if info, err := root.Stat(name); err == nil && info.Mode().IsRegular() {
					files = append(files, name)
				}
			}
		}
	}
	if len(files) == 0 {
		return ""
	}
	if len(files) > maxListed {
		files = append(files[:maxListed], "(and more)")
	}
	return fmt.Sprintf("\n\nFiles of this skill, which %s can read:\n%s", toolName, strings.Join(files, "\n"))
}

// isHidden keeps .env and .git from the model.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func withoutPath(err error) error {
	if wrapper, ok := errors.AsType[*fs.PathError](err); ok {
		return wrapper.Err
	}
	return err
}
