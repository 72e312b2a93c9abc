//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func text(s string) func(*os.File) error {
	return func(f *os.File) error {
		_, err := f.WriteString(s)
		return err
	}
}

func assertOnlyFile(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestTheOldFileStaysUntilTheNewIsWhole(t *testing.T) {
	for _, write := range []func(string, func(*os.File) error) error{Write, WriteUnsynced} {
		path := filepath.Join(t.TempDir(), "out")
		require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))

		full := errors.New("disk full")
		assert.ErrorIs(t, write(path, func(f *os.File) error { return errors.Join(text("half")(f), full) }), full)
		assertOnlyFile(t, path, "old")
		assert.Panics(t, func() { _ = write(path, func(*os.File) error { panic("bug") }) })
		assertOnlyFile(t, path, "old")

		require.NoError(t, write(path, text("new")))
		assertOnlyFile(t, path, "new")
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	}
}

func TestALinkStaysALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	relative, err := filepath.Rel(filepath.Dir(link), target)
	require.NoError(t, err)
	require.NoError(t, os.Symlink(relative, link))
	for _, contents := range []string{"dangling at first", "then not"} {
		require.NoError(t, Write(link, text(contents)))
		assertOnlyFile(t, target, contents)
	}
}

func TestAPipeIsWrittenTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, unix.Mkfifo(path, 0o600))
	read := make(chan []byte)
	go func() {
		data, _ := os.ReadFile(path)
		read <- data
	}()
	require.NoError(t, Write(path, text("through")))
	assert.Equal(t, "through", string(<-read))
}

func TestBadPathsAreExplained(t *testing.T) {
	folder := t.TempDir()
	assert.ErrorContains(t, Write(folder, text("")), "it is a folder")
	err := Write(filepath.Join(folder, "missing", "out"), text(""))
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.ErrorContains(t, err, "create its folder first")
}

func TestARedirectedDescriptorIsAddedTo(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer file.Close()
	require.NoError(t, text("first, ")(file))
	require.NoError(t, Write(fmt.Sprint("/dev/fd/", file.Fd()), text("second")))
	assertOnlyFile(t, file.Name(), "first, second")
}
