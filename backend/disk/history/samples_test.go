package history

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/ovn/row"
)

// The samples are of the demo. If one no longer loads whole, a table has been added to a part that they have.
func TestVersion1OpensWhole(t *testing.T) {
	snapshot := succeed(OpenSnapshot("testdata/v1.snap"))
	defer snapshot.Close()
	player := succeed(snapshot.Play(t.Context(), Options{Parts: Parts, From: End}))
	defer player.Close()
	ensure(player.Seek(End))
	moment := player.Moment()
	// The sample holds nothing of the databases' servers.
	notRun := slices.DeleteFunc(slices.Clone(moment.Report.NotRun), func(n check.NotRun) bool { return strings.HasPrefix(string(n.Code), "db-") })
	if model := describe(moment.State); len(notRun) > 0 || !moment.NamesLoaded() ||
		!strings.Contains(model, "mapping-missing critical shop: 10.0.0.11") {
		t.Errorf("these did not run: %v; the snapshot holds:\n%s", moment.Report.NotRun, model)
	}

	past := succeed(succeed(OpenRecording("testdata/v1")).Past(t.Context(), time.Time{}, End, EveryEvent))
	if sources := past.End.Sources; !sources.NB.Current(row.PartsNorth) || !sources.SB.Current(row.PartsSouth) ||
		len(past.Events) == 0 || past.Events[0].Text != "BFD to 198.51.100.1 went from up to down" {
		t.Errorf("the recording has %+v, and tells %+v", sources, past.Events)
	}
}

func TestARecordingNamesItsOwnGuardsRepair(t *testing.T) {
	folder := t.TempDir()
	s := newRecording(t, folder, roomy, 0, asItIs)
	shop := s.cloud.Shop()
	s.setMappings(1, map[string]string{"10.0.0.12": shop.Mappings["10.0.0.12"]})
	s.setMappings(2, shop.Mappings)
	s.tape.Wrote("ovnsight (root@ctl1): guard", []row.Write{row.SetMappings{Row: shop, Set: map[string]string{"10.0.0.11": shop.Mappings["10.0.0.11"]}}})
	ensure(s.flush(3))
	var authors []string
	for _, event := range succeed(succeed(OpenRecording(folder)).Past(t.Context(), time.Time{}, End, EveryEvent)).Events {
		if event.Kind == "mapping" {
			authors = append(authors, event.Who)
		}
	}
	if got := strings.Join(authors, "|"); got != "|ovnsight (root@ctl1): guard" {
		t.Errorf("the loss and the repair are by %q", got)
	}
}
