package hosts

import (
	"context"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// countersPeriod is how often a watched host is asked for its NICs' counters, without which its tables seldom change.
const countersPeriod = time.Minute

// round is one asking of a host. A host that has answered before is sent the same commands again, in one write, and
// answers them in one. Only what that leaves open is run singly.
type round struct {
	pool   *Pool
	target Target
	// ahead holds the outputs that came together, by command line, and commands lists what the round has needed.
	ahead    map[string][]byte
	commands []Command
	// text holds ahead's bytes. The next round uses it again, since collecting that garbage would cost more than all else.
	text []byte
}

func (r *round) run(ctx context.Context, command Command) ([]byte, host.Problem) {
	output, known := r.ahead[command.String()]
	var problem host.Problem
	if !known {
		output, problem = r.pool.Run(ctx, r.target, command)
	}
	if problem.Kind == "" {
		r.commands = append(r.commands, command)
	}
	return output, problem
}

func (c Command) String() string { return string(c.tool) + " " + strings.Join(c.args, " ") }

// beginRound repeats what succeeded in the last round, if the shell that ran it is still open.
func (p *Pool) beginRound(ctx context.Context, target Target) (r *round, tables Command) {
	r, l := &round{pool: p, target: target}, p.link(target.Chassis)
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.shells[p.ways[ofOVS].place(target)]
	if s == nil || s.ended() || len(l.lastRound) == 0 || l.tables == nil || !l.tables.ours || time.Since(l.counted) > countersPeriod {
		return r, readTables(true)
	}
	var commands []Command
	var lines []string
	for _, command := range slices.Concat([]Command{readTables(false)}, l.lastRound[1:]) {
		w := p.ways[command.family]
		if prefix, problem := target.fill(w.prefix...); problem.Kind == "" && l.shells[w.place(target)] == s && !time.Now().Before(l.refusals[command.tool].until) {
			commands, lines = append(commands, command), append(lines, strings.Join(append(prefix, text.Command(w.words(command)...)), " "))
		} else if len(commands) == 0 {
			return r, readTables(true)
		}
	}
	limited, cancel := context.WithTimeout(p.ctx, p.limit)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	r.ahead, r.text, l.spareText = map[string][]byte{}, l.spareText, nil
	for i, said := range s.runTogether(limited, lines, &r.text) {
		if said.err == nil && said.status == 0 {
			r.ahead[commands[i].String()] = said.stdout
		}
	}
	l.idle.Reset(idleLimit)
	return r, commands[0]
}

// end keeps the round's commands for the next.
func (r *round) end() {
	l := r.pool.link(r.target.Chassis)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastRound, l.spareText = r.commands, r.text
}

// place tells where a way's shell runs, so that the families share one where they can.
func (w way) place(target Target) string {
	place := text.Command(slices.Concat(w.ssh, []string{w.destination, string(target.Hostname)})...)
	if w.pod != nil {
		place += w.pod.container
	}
	return place
}
