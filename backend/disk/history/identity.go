package history

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ovnsight/ovn/row"
)

// identity tells one cloud from another.
type identity struct {
	// NB is the UUID of the NB_Global row. A restore changes it, and leaves Objects.
	NB string `json:"nb"`
	// Objects holds the first few names that Neutron has given switches and routers. They have its ids in them.
	Objects []string `json:"objects"`
}

var (
	errOtherCloud = errors.New("it holds the history of another cloud; give --record a folder of this cloud's own")
	errWhichCloud = errors.New("the northbound database has not loaded, so nothing shows that it is the cloud whose history is there")
)

// identityOf also returns all the names that Objects is a sample of.
func identityOf(rows *row.Changes) (id identity, names []string) {
	const sample = 16
	for uuid, global := range rows.Global {
		if global != nil {
			id.NB = uuid.String()
		}
	}
	for _, r := range rows.Switches {
		if r != nil {
			names = append(names, r.Name)
		}
	}
	for _, r := range rows.Routers {
		if r != nil {
			names = append(names, r.Name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "neutron-") })
	slices.Sort(names)
	id.Objects = slices.Clone(names[:min(sample, len(names))])
	return id, names
}

// Is reports whether the archive is of the cloud that has this NB_Global row now, as far as its manifest says.
func (a *Archive) Is(nb string) bool {
	if a.Kind != Recording {
		return false
	}
	m, _ := readManifest(a.files, a.Path, string(a.Kind))
	return m.Identity.NB == nb
}

// recordedIdentity is zero for a folder that holds no northbound rows. Version 1 had none in its manifest.
func recordedIdentity(ctx context.Context, folder string) identity {
	archive, err := OpenRecording(folder)
	if err != nil || len(ownSegments(folder)) == 0 {
		return identity{}
	}
	if m, _ := readManifest(archive.files, folder, string(Recording)); m.Version > 1 {
		return m.Identity
	}
	var rows northRows
	player, err := archive.Play(ctx, Options{Parts: row.PartBFD | row.PartSwitches, From: End, Tap: &rows})
	if err != nil {
		return identity{}
	}
	defer player.Close()
	player.advance(End)
	id, _ := identityOf(&rows.Changes)
	return id
}

// admit refuses a cloud that is not the folder's. Once admitted, a cloud is recorded whatever becomes of its database.
func (r *Recorder) admit(tape *Tape) error {
	if r.admitted {
		return nil
	}
	if r.identity == nil {
		r.identity = new(recordedIdentity(context.Background(), r.folder))
	}
	if r.identity.NB != "" && !tape.links[north].Whole {
		return errWhichCloud
	}
	own, names := identityOf(new(tape.writers[north].Rows()))
	known := func(name string) bool { _, found := slices.BinarySearch(names, name); return found }
	if r.identity.NB != "" && own.NB != r.identity.NB && !slices.ContainsFunc(r.identity.Objects, known) {
		return errOtherCloud
	}
	r.admitted = true
	return nil
}
