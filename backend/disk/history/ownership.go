package history

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"ovnsight/ovn"
)

// The folder of a recording is the user's, and may hold anything. The recorder deletes single files that it can show
// to be its own, and a folder only once that has left it empty.

// draftPrefix starts the name of the folder that holds a segment until its first state is whole.
const draftPrefix = ".ovnsight-draft-"

// isRecordedLog reports whether a file is a log that a recorder wrote, and not, say, a backup of that name.
func isRecordedLog(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256))
	return ovn.IsRecorded(start) || strings.HasPrefix(string(start), ownFrame)
}

// ownSegments lists the segments that a recorder wrote, oldest first.
func ownSegments(folder string) []segment {
	segments, _ := listSegments(os.DirFS(folder))
	return slices.DeleteFunc(segments, func(s segment) bool {
		return !isRecordedLog(filepath.Join(folder, s.name, s.file(north))) && !isRecordedLog(filepath.Join(folder, s.name, s.file(south)))
	})
}

// removeSegment removes the files of one of ownSegments. The logs go last, since they show whose the folder is.
func removeSegment(recording string, s segment) error {
	folder, names := filepath.Join(recording, s.name), []string{markFile}
	if s.number == 0 {
		names = append(names, s.file(sources))
	}
	for _, log := range []string{eventsFile, s.file(sources), s.file(north), s.file(south)} {
		if isRecordedLog(filepath.Join(folder, log)) {
			names = append(names, log)
		}
	}
	return removeFiles(folder, names...)
}

// removeDrafts removes what a failure or a kill has left of new segments.
func removeDrafts(folder string) {
	entries, _ := os.ReadDir(folder)
	names := []string{markFile, manifestFile, eventsFile}
	for _, log := range sideFiles {
		names = append(names, log, log+compressed)
	}
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), draftPrefix) {
			_ = removeFiles(filepath.Join(folder, entry.Name()), names...)
		}
	}
}

// removeFiles also removes the folder, if nothing else is in it.
func removeFiles(folder string, names ...string) (err error) {
	for _, name := range names {
		path := filepath.Join(folder, name)
		if info, missing := os.Lstat(path); missing == nil && info.Mode().IsRegular() {
			err = errors.Join(err, os.Remove(path))
		}
	}
	_ = os.Remove(folder)
	return err
}

// checkManifest refuses a folder in which the recorder would replace a file that is not its own, or is of a later release.
func checkManifest(folder string) error {
	files := os.DirFS(folder)
	_, err := readManifest(files, folder, string(Recording))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := readSmall[manifest](files, manifestFile, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("%s holds an %s that no recorder wrote; give --record another folder", folder, manifestFile)
	}
	return nil
}
