//go:build !linux && !darwin

package sqlite

import "errors"

func limitFileSize(bool) error { return errors.ErrUnsupported }
