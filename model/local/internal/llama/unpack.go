package llama

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// unpack extracts a .zip or .tar.gz into dir. Nothing is written outside dir.
func unpack(archive, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if strings.HasSuffix(archive, ".zip") {
		return unzip(archive, root)
	}
	return untar(archive, root)
}

func unzip(archive string, root *os.Root) error {
	reader, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	for _, entry := range reader.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(extract(root, entry.Name, entry.Mode(), "", content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func untar(archive string, root *os.Root) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for reader := tar.NewReader(plain); ; {
		entry, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = extract(root, entry.Name, entry.FileInfo().Mode(), entry.Linkname, reader)
		}
		if err != nil {
			return err
		}
	}
}

func extract(root *os.Root, name string, mode fs.FileMode, link string, content io.Reader) error {
	if mode.IsDir() {
		return nil
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch {
	case mode&fs.ModeSymlink != 0:
		return root.Symlink(link, name)
	case link != "":
		return root.Link(link, name)
	}
	file, err := root.OpenFile(name, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o644|mode&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
