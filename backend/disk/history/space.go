package history

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// diskSpace is the size of a file system, and how much of it an ordinary user may still fill, in bytes.
type diskSpace struct{ size, free int64 }

func spaceAt(folder string) (diskSpace, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(folder, &stat); err != nil {
		return diskSpace{}, fmt.Errorf("cannot tell how full its disk is: %w", err)
	}
	block := uint64(stat.Bsize)
	return diskSpace{size: int64(stat.Blocks * block), free: int64(stat.Bavail * block)}, nil
}

// reserve is what the recorder leaves free. An OVN database on the same disk refuses writes once that is full,
// and needs room for a second copy of itself to compact.
func (d diskSpace) reserve() int64 {
	const least, most = 256 << 20, 2 << 30
	return min(max(d.size/10, least), most, d.size/4)
}

// makeRoom drops segments until some bytes can be written with the reserve left free, and fails if that is
// not enough. The newest segment stays.
func (r *Recorder) makeRoom(bytes int64) error {
	// Each of a segment's files, and its folder, may take a new block.
	const blocks = 7 * 4096
	space, err := r.space(r.folder)
	// A file system that gives no size, as some remote ones do, has no reserve to keep.
	fits := func() bool { return space.size == 0 || space.free-bytes-blocks >= space.reserve() }
	if err != nil || fits() {
		return err
	}
	for segments := storedSegments(r.folder); len(segments) > 1; {
		segments = r.dropOne(segments, DiskReserve)
		space, err = r.space(r.folder)
		if err != nil || fits() {
			return err
		}
	}
	return fmt.Errorf("its disk is nearly full, and the last %s are left to other programs; free some space, or record to another disk",
		humanize.IBytes(uint64(space.reserve())))
}

func (c chunk) size() int64 { return int64(len(c[north]) + len(c[south]) + len(c[sources])) }
