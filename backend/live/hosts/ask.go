package hosts

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ovnsight/backend/model/host"
)

const (
	// fanOut is how many hosts are asked at once. They make way for the next after a turn in which none has answered, so
	// that the dead cannot starve the living. While answers come they do not: logins are then slow for want of a processor,
	// and more of them would starve the databases' connections.
	fanOut = 24
	turn   = time.Second
	// mostKept is how many hosts may be asked together, and still keep their connections for the next question.
	mostKept = 64
	// mostDevices bounds the commands that a host's own answer can lead to.
	mostDevices = 4
)

// AskEach asks hosts side by side, and tells each report as it comes. It returns after the last, or once the pool is closed.
func (p *Pool) AskEach(targets []Target, tell func(*host.Report)) {
	var asking sync.WaitGroup
	defer asking.Wait()
	turns := make(chan struct{}, fanOut)
	var answered atomic.Int64
	for _, target := range targets {
		select {
		case turns <- struct{}{}:
		case <-p.ctx.Done():
			return
		}
		asking.Go(func() {
			done := make(chan struct{})
			defer close(done)
			go func() {
				defer func() { <-turns }()
				for before := int64(-1); before != answered.Load(); {
					before = answered.Load()
					select {
					case <-done:
						return
					case <-time.After(turn):
					}
				}
			}()
			if report := p.Ask(p.ctx, target); p.ctx.Err() == nil {
				answered.Add(1)
				tell(report)
			}
			if len(targets) > mostKept && !target.Watched {
				p.link(target.Chassis).hangUp()
			}
		})
	}
}

// Ask asks one host. Only once it has shown that it is this chassis is it asked anything more.
func (p *Pool) Ask(ctx context.Context, target Target) *host.Report {
	r, tables := p.beginRound(ctx, target)
	defer r.end()
	output, problem := r.run(ctx, tables)
	report := &host.Report{Chassis: target.Chassis, Read: time.Now(), Problem: problem, Recheck: target.Recheck}
	if problem.Kind != "" {
		return report
	}
	t, counters, err := p.link(target.Chassis).parse(output, target)
	if err != nil {
		report.Problem = garbled(ovsVsctl, err)
		return report
	}
	report.SystemID = t.systemID
	if !t.ours {
		report.Problem = otherChassis(target, t)
		return report
	}
	report.Switch, report.Applied, report.Errors = t.Switch, t.applied, counters
	report.Egress = r.askEgress(ctx, t)
	report.Flows = r.askFlows(ctx, t.Switch)
	report.BFD = r.askBFD(ctx, report)
	report.Controller = r.askController(ctx)
	return report
}

// parse reads the tables again only if they have changed. An unchanged switch keeps its pointer.
func (l *link) parse(output []byte, target Target) (t *tables, counters errorCounters, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	output = bytes.TrimSpace(output)
	at := bytes.LastIndexByte(output, '\n') + 1
	counted := l.tables == nil || bytes.Count(output, []byte("\n")) != tableCount-1
	if !counted {
		at = len(output)
	}
	printed := bytes.TrimSpace(output[:at])
	t = l.tables
	if t == nil || !bytes.Equal(t.printed, printed) {
		t, err = parseTables(printed, target.Chassis)
		if err != nil {
			return nil, nil, err
		}
		if l.tables != nil && reflect.DeepEqual(t.Switch, l.tables.Switch) {
			t.Switch = l.tables.Switch
		}
		l.tables = t
	}
	if counted {
		l.counted = time.Now()
		l.counters, err = parseCounters(output[at:], t.Switch)
	}
	return t, l.counters, err
}

func otherChassis(target Target, t *tables) host.Problem {
	cause := fmt.Sprintf("the host that answers for it has the system-id %s", t.systemID)
	if t.systemID == "" {
		cause = "the host that answers for it has no system-id"
	}
	return host.Problem{
		Kind: host.OtherChassis, Cause: cause,
		Cure: fmt.Sprintf("check where the prefix and the name %s lead; if that is the right host, its system-id has changed, or this chassis is left over", shorten(string(target.Hostname))),
	}
}

func (r *round) askEgress(ctx context.Context, t *tables) []host.Link {
	egress, asked := slices.Clone(t.egress), 0
	for i, link := range egress {
		if link.MTU == 0 && plainName(link.Name) && asked < mostDevices {
			asked++
			if output, problem := r.run(ctx, readDevice(link.Name)); problem.Kind == "" {
				egress[i].MTU = parseMTU(output)
			}
		}
	}
	return egress
}

func (r *round) askFlows(ctx context.Context, s *host.Switch) host.Flows {
	if !plainName(s.Integration) {
		return host.Flows{Problem: host.Problem{Kind: host.BadName, Cause: fmt.Sprintf("its bridge %q has no plain name, so it is put in no command", string(s.Integration))}}
	}
	output, problem := r.run(ctx, countFlows(s.Integration))
	if problem.Kind != "" {
		return host.Flows{Problem: problem}
	}
	flows, err := parseFlowTables(output)
	if err != nil {
		return host.Flows{Problem: garbled(ovsOfctl, err)}
	}
	return flows
}

func (r *round) askBFD(ctx context.Context, report *host.Report) (bfd host.BFD) {
	if report.Flows.Problem.Kind != "" && (r.target.BFD4 || r.target.BFD6) {
		return host.BFD{Problem: report.Flows.Problem}
	}
	read := func(ipv6 bool) bool {
		output, problem := r.run(ctx, readBFDFlows(report.Switch.Integration, ipv6))
		if problem.Kind != "" {
			bfd.Problem = problem
			return false
		}
		flows, err := parseBFDFlows(output)
		if err != nil {
			bfd.Problem = garbled(ovsOfctl, err)
		}
		bfd.Flows = append(flows, bfd.Flows...)
		return err == nil
	}
	bfd.IPv4 = r.target.BFD4 && read(false)
	bfd.IPv6 = r.target.BFD6 && read(true)
	slices.SortFunc(bfd.Flows, host.BFDFlow.Compare)
	return bfd
}

func (r *round) askController(ctx context.Context) host.Controller {
	output, problem := r.run(ctx, readConnection())
	switch status := string(bytes.TrimSpace(output)); {
	case problem.Kind != "":
		// A missing pidfile may be a wrong prefix. One that nobody holds, or a stopped container, is not.
		stopped := slices.ContainsFunc([]string{"No such process", "is not running", "state improper"}, func(phrase string) bool { return strings.Contains(problem.Cause, phrase) })
		return host.Controller{Problem: problem, Stopped: stopped && problem.Kind == host.NoDaemon}
	case status == "connected" || status == "not connected":
		return host.Controller{Connected: status == "connected"}
	default:
		return host.Controller{Problem: garbled(ovnAppctl, fmt.Errorf("%q is no connection status", shorten(status)))}
	}
}
