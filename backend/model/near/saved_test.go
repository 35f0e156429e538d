package near_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/near"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn/row"
	"ovnsight/test/repo"
)

// follow.go lists by hand what the model reads. This fails where it has left something out.
func TestANeighbourhoodIsDerivedAsInTheWholeOfEverySavedCloud(t *testing.T) {
	t.Parallel()
	var asked, narrow atomic.Int32
	t.Cleanup(func() {
		t.Logf("%d of %d subjects were loaded alone", narrow.Load(), asked.Load())
		if narrow.Load() < asked.Load()/2 {
			t.Error("too few were, so too little was compared")
		}
	})
	files, _ := filepath.Glob(repo.Path("test", "cases", "*", "nb.db.gz"))
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			servers := serve(t, name)
			servers.without = row.PartNames // as show and check load it
			whole, err := servers.load(t, near.Subject{})
			if err != nil {
				t.Fatal(err)
			}
			compare := func(what string, subject near.Subject, answer func(*check.State) any) {
				part, err := servers.load(t, subject)
				asked.Add(1)
				if !part.Confined {
					return
				}
				narrow.Add(1)
				got, want := describe(answer(part)), describe(answer(whole))
				if i := firstDifference(got, want); i >= 0 {
					t.Errorf("%s (%v):\nnear:  %s\nwhole: %s", what, err, got[i], want[i])
				}
			}
			for _, router := range whole.Routers {
				compare("router "+string(router.Name), near.Check(string(router.ID)), func(s *check.State) any {
					return []any{s.Router(router.ID), findingsOf(s, router.ID)}
				})
			}
			var targets []string
			for _, lb := range whole.Balancers {
				compare("load balancer "+string(lb.Name), near.Balancers(string(lb.ID)), func(s *check.State) any {
					return s.Balancer(lb.ID)
				})
				if lb.Origin == cloud.OVNProvider {
					compare("check of "+string(lb.Name), near.Check(string(lb.ID)), func(s *check.State) any { return findingsOf(s, lb.ID) })
					targets = append(targets, string(lb.ID)+":80")
				}
			}
			for _, router := range whole.Routers {
				for _, ip := range router.FloatingIPs {
					targets = append(targets, ip.Address.String()+":80")
				}
			}
			servers.without = 0
			whole, err = servers.load(t, near.Subject{})
			if err != nil {
				t.Fatal(err)
			}
			var machines []string
			for port := range whole.Ports() {
				if port.Type == "" && len(port.Addresses) > 0 {
					machines = append(machines, string(port.ID))
				}
			}
			slices.Sort(machines)
			if name == "leave-and-return" {
				machines, targets = []string{"client", "provvm"}, []string{"198.51.100.77:22", "192.0.2.100:80"}
			}
			for i, target := range append(targets[max(0, len(targets)-2):], "203.0.113.9:443") {
				words := trace.Words{From: machines[i%len(machines)], To: target}
				compare(fmt.Sprint("trace ", words), near.Trace(words), func(s *check.State) any {
					traced, err := trace.Ask(s.Snapshot, words)
					if err != nil {
						return err.Error()
					}
					answer := []any{traced.Result}
					for branch := range traced.Branches() {
						if branch.Cause == nil {
							continue
						}
						if found := s.Report.Explain(branch.Cause); found != nil {
							// Only the whole cloud can count a chassis's gateways, or tell that a remedy's names are not shared.
							clause, _, _ := strings.Cut(found.Summary, "; ")
							answer = append(answer, found.Code, clause)
						}
					}
					return answer
				})
			}
		})
	}
}

func findingsOf(state *check.State, id api.ID) (lines []string) {
	for _, finding := range slices.Concat(state.Report.Findings, state.Report.Held) {
		if finding.Concerns(id) {
			lines = append(lines, fmt.Sprint(finding.Severity, finding.Code, finding.Object, finding.Summary, finding.Evidence))
		}
	}
	slices.Sort(lines)
	return lines
}

func firstDifference(a, b []string) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return i
		}
	}
	return -1
}

// describe lists every exported value that is reached from one, so a new field is compared without further work.
// It leaves out times, and a chassis, which counts every router's gateways.
func describe(value any) (lines []string) {
	onPath := map[any]bool{}
	var walk func(path string, v reflect.Value)
	walk = func(path string, v reflect.Value) {
		if !v.IsValid() {
			lines = append(lines, path+" is nil")
			return
		}
		switch v.Interface().(type) {
		case time.Time, time.Duration, *cloud.Chassis:
			return
		}
		switch v.Kind() {
		case reflect.Pointer:
			if pointer := v.Interface(); !onPath[pointer] {
				onPath[pointer] = true
				walk(path, v.Elem())
				delete(onPath, pointer)
			}
		case reflect.Interface:
			walk(path, v.Elem())
		case reflect.Slice:
			for i := range v.Len() {
				walk(fmt.Sprintf("%s[%d]", path, i), v.Index(i))
			}
		case reflect.Struct:
			if strings.HasPrefix(v.Type().PkgPath(), "ovnsight/") {
				for field, value := range v.Fields() {
					if field.IsExported() {
						walk(path+"."+field.Name, value)
					}
				}
				return
			}
			fallthrough
		default:
			lines = append(lines, fmt.Sprint(path, " = ", v))
		}
	}
	walk("", reflect.ValueOf(value))
	return append(lines, "the end")
}
