// Package sweep looks for the faults that ovnsight would miss. It damages the northbound database of a sound cloud, one
// row, column or option at a time. A real ovn-northd and ovn-trace say whether a path has changed. If one has, check must
// have a finding; and every trace must agree with OVN, or say unknown.
package sweep

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"ovnsight/backend/model/reach"
	"ovnsight/test/ovsdbtest"
	"ovnsight/test/repo"
)

var (
	sample = flag.Int("sample", 25, "how many damages to try on each cloud; 0 is all")
	seed   = flag.Uint64("seed", 1, "the seed of the sample")
	only   = flag.String("only", "", "try only the damages whose description matches this pattern")
	show   = flag.Bool("show", false, "log every damage that changes a path")
)

// soundClouds are folders of test/cases. One that has a cloud.snap is judged with credentials too.
var soundClouds = []string{"published", "next-healthy", "zed-healthy"}

// The sources that ovnsight has, in the manual's words.
const (
	ovnAlone        = "OVN alone"
	withCredentials = "credentials"
)

// The ways to be wrong.
const (
	missed         = "no finding"
	falseDelivered = `false "delivered"`
	falseDropped   = `false "dropped"`
)

// tally counts what happened, by its name in the summary.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (y *tally) add(words ...string) {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.counts[strings.Join(words, ": ")]++
}

func TestDamagesAreFound(t *testing.T) {
	total, limits := &tally{counts: map[string]int{}}, readLimits(t)
	whole, rigs := *sample == 0 && *only == "", 1
	if *sample == 0 {
		rigs = runtime.GOMAXPROCS(0)
	}
	t.Cleanup(func() {
		for _, name := range sorted(total.counts) {
			t.Logf("%5d %s", total.counts[name], name)
		}
		if *only == "" && total.counts["changed a path"] == 0 {
			t.Error("no damage changed a path")
		}
		for _, l := range limits {
			if whole && total.counts["clouds"] == len(soundClouds)*rigs && !l.used.Load() {
				t.Errorf("the manual says that %s is not found with %s, and nothing there was missed: remove it", l.entry, l.sources)
			}
		}
	})
	for _, name := range soundClouds {
		for part := range rigs {
			t.Run(fmt.Sprint(name, "/", part), func(t *testing.T) {
				t.Parallel()
				s := newSweep(t, name, total, limits)
				for i, d := range chosen(damagesOf(installedSchema(t), s.sound)) {
					if i%rigs == part {
						s.try(d)
					}
				}
				must(t, s.apply(damage{}))
				if !slices.Equal(s.outcomes(), s.soundOutcomes) {
					t.Error("the damages were not undone")
				}
				// A finding that outlived its damage would have passed for that of every later one.
				for _, finding := range s.ours.findings(credentials{}) {
					t.Errorf("the sound cloud is left with a finding: %s", finding.Summary)
				}
				total.add("clouds")
			})
		}
	}
}

func chosen(damages []damage) []damage {
	pattern := regexp.MustCompile(*only)
	damages = slices.DeleteFunc(damages, func(d damage) bool { return !pattern.MatchString(d.String()) })
	if *sample == 0 || *only != "" {
		return damages
	}
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(damages), func(i, k int) { damages[i], damages[k] = damages[k], damages[i] })
	taken := min(*sample, len(damages))
	return append(damages[:taken:taken], slices.DeleteFunc(damages[taken:], func(d damage) bool { return !mended.MatchString(d.String()) })...)
}

// mended matches damages that were once misjudged, and that no other test has. Every sample includes them.
var mended = regexp.MustCompile(`^(Load_Balancer.protocol .*"tcp" became "sctp"|NAT.external_ip .*/24.* became "192|` +
	`Logical_Switch_Port.port_security .*(provnet|router_interface)|Logical_Router_Static_Route.output_port .*" became "lrp-|` +
	`Logical_Switch_Port.options:network_name .*became "physnet-.")`)

// sweep holds ovnsight against one rig.
type sweep struct {
	*rig
	ours    *ours
	sources map[string]credentials
	total   *tally
	limits  []*limit
	last    damage
}

func newSweep(t *testing.T, name string, total *tally, limits []*limit) *sweep {
	r := newRig(t, ovsdbtest.CaseFile(name, "nb"), ovsdbtest.CaseFile(name, "sb"))
	s := &sweep{r, newOurs(r), map[string]credentials{ovnAlone: {}}, total, limits, damage{}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the last damage was %s", s.last)
		}
	})
	if snapshot := repo.Path("test", "cases", name, "cloud.snap"); exists(snapshot) {
		s.sources[withCredentials] = readCredentials(t, snapshot)
	}
	for source, c := range s.sources {
		for _, finding := range s.ours.findings(c) {
			t.Errorf("with %s, the sound cloud has a finding: %s", source, finding.Summary)
		}
		for i, ours := range s.ours.traces(c, r.world.flows) {
			if theirs := r.soundOutcomes[i]; ours.verdict != theirs.verdict {
				t.Errorf("with %s, in the sound cloud, %s is %v, and we say %v", source, r.world.flows[i], theirs, ours)
			}
		}
	}
	if t.Failed() {
		t.FailNow()
	}
	return s
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s *sweep) try(d damage) {
	s.last = d
	switch err := s.apply(d); {
	case errors.Is(err, errCrashed):
		s.t.Logf("%s: %v", d, err)
		s.total.add("left out", err.Error())
		return
	case err != nil:
		s.total.add("left out", "the schema refuses it")
		return
	}
	s.total.add("damages")
	outcomes := s.outcomes()
	var changes []string
	for i, now := range outcomes {
		if was := s.soundOutcomes[i]; now != was {
			changes = append(changes, fmt.Sprintf("%s was %v, is %v", s.world.flows[i], was, now))
		}
	}
	if len(changes) > 0 {
		s.total.add("changed a path")
	}
	for _, source := range sorted(s.sources) {
		wrong := s.wrongTraces(s.sources[source], outcomes)
		if len(changes) > 0 {
			s.total.add(source, "changed a path")
			var codes []string
			for _, finding := range s.ours.findings(s.sources[source]) {
				codes = append(codes, string(finding.Code))
			}
			if len(codes) == 0 {
				wrong[missed] = changes[0]
			} else {
				s.total.add(source, "found")
			}
			if *show {
				s.t.Logf("with %s, %s: %d changed; %v", source, d, len(changes), codes)
			}
		}
		for _, kind := range sorted(wrong) {
			if excused(s.limits, d, source, kind) {
				s.total.add(source, kind, "in the manual")
				if *show {
					s.t.Logf("with %s, %s, as the manual says: %s\n\t%s", source, kind, d, wrong[kind])
				}
			} else {
				s.total.add(source, kind)
				s.t.Errorf("with %s, %s: %s\n\t%s", source, kind, d, wrong[kind])
			}
		}
	}
}

// wrongTraces returns an example of each way in which our traces differ from OVN's.
func (s *sweep) wrongTraces(c credentials, outcomes []outcome) map[string]string {
	share := map[reach.Verdict]int{reach.Dropped: 0, reach.Partial: 1, reach.Delivered: 2}
	wrong := map[string]string{}
	for i, ours := range s.ours.traces(c, s.world.flows) {
		example := fmt.Sprintf("%s is %v, and we say %s %s", s.world.flows[i], outcomes[i], ours.verdict, ours.why)
		switch theirs := outcomes[i].verdict; {
		case ours.verdict == reach.Unknown || theirs == reach.Unknown:
		case share[ours.verdict] > share[theirs]:
			wrong[falseDelivered] = example
		case share[ours.verdict] < share[theirs] && !ours.beyondTracer && (!ours.unhosted || !outcomes[i].balanced):
			wrong[falseDropped] = example
		}
	}
	return wrong
}
