package download

import "golang.org/x/sys/windows"

func freeSpace(dir string) (bytes uint64, known bool) {
	name, err := windows.UTF16PtrFromString(dir)
	known = err == nil && windows.GetDiskFreeSpaceEx(name, &bytes, nil, nil) == nil
	return bytes, known
}
