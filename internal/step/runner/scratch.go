package runner

import (
	"errors"
	"io/fs"
	"os"

	"github.com/sop-operator/sop-operator/internal/step/protocol"
)

// scratch has the folders that each attempt finds empty. They are opened before any step runs, so no link that a step
// makes can lead the removal elsewhere.
type scratch []*os.Root

func openScratch() (folders scratch, err error) {
	for _, variable := range []string{protocol.EnvScratchWorkspace, protocol.EnvScratchHome} {
		path := os.Getenv(variable)
		if path == "" {
			continue
		}
		folder, err := os.OpenRoot(path)
		if err != nil {
			return nil, err
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

func (s scratch) empty() (err error) {
	for _, folder := range s {
		err = errors.Join(err, emptyFolder(folder))
	}
	return err
}

func emptyFolder(folder *os.Root) error {
	// Nothing can be removed from a folder that is read-only, as those in Go's module cache are.
	err := fs.WalkDir(folder.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == "." {
			return err
		}
		return folder.Chmod(path, 0o700)
	})
	if err != nil {
		return err
	}
	entries, err := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		err = errors.Join(err, folder.RemoveAll(entry.Name()))
	}
	return err
}
