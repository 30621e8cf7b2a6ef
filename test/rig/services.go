package rig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// FindService returns the real path of a program. If there is none, it says that a part of the test is skipped, and
// returns an empty path. With SOP_REQUIRE_SERVICES, that is an error.
func FindService(part, program string) (string, error) {
	path, err := filepath.EvalSymlinks(program)
	if errors.Is(err, os.ErrNotExist) && os.Getenv("SOP_REQUIRE_SERVICES") == "" {
		fmt.Printf("Skipping %s: %v\n", part, err)
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("finding the program for %s: %w", part, err)
	}
	return filepath.Abs(path)
}
