package hosts

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const (
	mostMembers = 64
	// leastSilence keeps a short election timer from making one stall look like a loss.
	leastSilence = 6 * time.Second
)

var (
	statusField = regexp.MustCompile(`(?m)^(Cluster ID|Server ID|Role|Election timer|Connections): ?(.*?)\r?$`)
	memberLine  = regexp.MustCompile(`^ +(\S+) \(([0-9a-f]{4}) at ((?:tcp|ssl|unix):[!-~]{1,255})\)( .*)?$`)
	lastMessage = regexp.MustCompile(` last msg (\d+) ms ago`)
)

// wayOf is the way of the command's family, but that Kolla-Ansible has a container for each database.
func (p *Pool) wayOf(command Command) way {
	w, kolla := p.ways[command.family], p.config.Preset == config.PresetKolla || p.config.Preset == config.PresetKollaPodman
	if command.database != "" && kolla && p.config.OVN == nil {
		w.prefix = append(slices.Clone(w.prefix[:len(w.prefix)-1]), "ovn_"+command.database+"_db")
	}
	return w
}

// AskCluster asks the host of a member for its cluster's roster. The answer counts only if it is that very member's.
func (p *Pool) AskCluster(ctx context.Context, database cloud.Database, member row.Server) *row.Roster {
	name, folder := text.Name(cloud.RemoteHost(member.Remote)), "/var/run/ovn"
	preset := p.config.Preset
	switch {
	case name == "":
		return &row.Roster{Problem: "a socket names no host to ask"}
	case p.config.OVN != nil:
	case preset == config.PresetMicroOVN:
		folder = "/var/snap/microovn/common/run/ovn"
	case preset == config.PresetRHOSO || preset == config.PresetOpenStackHelm:
		return &row.Roster{Problem: "this preset does not reach the databases' pods"}
	}
	output, problem := p.Run(ctx, Target{Chassis: name, Hostname: name}, readCluster(folder, database))
	if problem.Kind == "" {
		roster, err := parseRoster(string(output), member)
		if err == nil {
			return roster
		}
		problem = garbled(ovnAppctl, err)
	}
	return &row.Roster{Problem: fmt.Sprintf("%s: %s; %s", name, problem.Cause, problem.Cure)}
}

func parseRoster(output string, asked row.Server) (*row.Roster, error) {
	head, list, _ := strings.Cut(strings.ReplaceAll(output, "\r\n", "\n"), "\nServers:\n")
	fields := map[string]string{}
	for _, match := range statusField.FindAllStringSubmatch(head, mostMembers) {
		fields[match[1]] = match[2]
	}
	if !strings.HasSuffix(fields["Cluster ID"], "("+asked.Cluster+")") || !strings.HasSuffix(fields["Server ID"], "("+asked.ID+")") {
		return nil, errors.New("it is not the status of the member at that address")
	}
	roster := &row.Roster{Cluster: asked.Cluster, FromLeader: fields["Role"] == "leader"}
	timer, _, _ := strings.Cut(fields["Election timer"], " ")
	limit, _ := strconv.ParseInt(timer, 10, 32) // without one, leastSilence holds
	connections := strings.Fields(fields["Connections"])
	for line := range strings.Lines(list) {
		line = strings.TrimRight(line, " \n")
		if line == "" {
			continue
		}
		match := memberLine.FindStringSubmatch(line)
		if match == nil || len(roster.Members) == mostMembers {
			return nil, fmt.Errorf("%q is no member of a cluster of at most %d", shorten(line), mostMembers)
		}
		nickname, id, address, rest := match[1], match[2], match[3], match[4]
		// A connection that is down is in brackets. Before Open vSwitch 2.15, no last message is given.
		heard := slices.Contains(connections, "<-"+nickname) || slices.Contains(connections, "->"+nickname)
		last := lastMessage.FindStringSubmatch(rest)
		if last != nil {
			silence, err := strconv.ParseInt(last[1], 10, 64)
			heard = heard && err == nil && silence <= max(limit, leastSilence.Milliseconds())
		}
		roster.Members = append(roster.Members, row.RosterMember{ID: id, Address: address, Heard: roster.FromLeader && (heard || strings.HasPrefix(asked.ID, id))})
	}
	if !slices.ContainsFunc(roster.Members, func(member row.RosterMember) bool { return strings.HasPrefix(asked.ID, member.ID) }) {
		return nil, errors.New("its list of members lacks itself")
	}
	slices.SortFunc(roster.Members, func(a, b row.RosterMember) int { return strings.Compare(a.Address, b.Address) })
	return roster, nil
}
