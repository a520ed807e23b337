//go:build !unix

package database

import "os"

// checkWritable cannot judge a folder without writing to it.
func checkWritable(path string) error {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return file.Close()
}
