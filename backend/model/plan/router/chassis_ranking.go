package router

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// ranking is a gateway's chassis list, highest priority first.
type ranking []chassisRank

type chassisRank struct {
	chassis  text.Name
	priority int
}

func rankingOf(gateway *cloud.Gateway) ranking { return ranked(gateway.Ranks) }

func ranked(list []cloud.Rank) ranking {
	var ranks ranking
	for _, rank := range list {
		ranks = append(ranks, chassisRank{rank.Chassis, rank.Priority})
	}
	return ranks.sorted()
}

// rankInOrder numbers chassis as Neutron does, from their count down to 1.
func rankInOrder(order []text.Name) ranking {
	var ranks ranking
	for place, name := range order {
		ranks = append(ranks, chassisRank{name, len(order) - place})
	}
	return ranks
}

func (r ranking) sorted() ranking {
	slices.SortFunc(r, func(a, b chassisRank) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.chassis, b.chassis))
	})
	return r
}

func (r ranking) order() []text.Name {
	order := make([]text.Name, len(r))
	for place, rank := range r {
		order[place] = rank.chassis
	}
	return order
}

// tied reports whether two chassis share a priority, which leaves their order to OVN.
func (r ranking) tied() bool {
	return len(slices.CompactFunc(slices.Clone(r), func(a, b chassisRank) bool { return a.priority == b.priority })) < len(r)
}

func (r ranking) String() string {
	if len(r) == 0 {
		return "no chassis"
	}
	words := make([]string, len(r))
	for i, rank := range r {
		words[i] = rank.chassis.String() + ":" + strconv.Itoa(rank.priority)
	}
	return strings.Join(words, ",")
}

// encode writes what parseRanking reads. A chassis's name may hold any character, so it is escaped as in a URL.
func (r ranking) encode() string {
	words := make([]string, len(r))
	for i, rank := range r {
		words[i] = url.QueryEscape(string(rank.chassis)) + ":" + strconv.Itoa(rank.priority)
	}
	return strings.Join(words, ",")
}

func parseRanking(value string) (ranking, error) {
	const highest = 32767 // the schema's limit
	var ranks ranking
	for _, word := range strings.FieldsFunc(value, func(r rune) bool { return r == ',' }) {
		escaped, number, _ := strings.Cut(strings.TrimSpace(word), ":")
		name, nameErr := url.QueryUnescape(escaped)
		priority, err := strconv.Atoi(number)
		if nameErr != nil || name == "" || err != nil || priority < 0 || priority > highest {
			return nil, fmt.Errorf("%q is not CHASSIS:PRIORITY with a priority from 0 to %d, such as gw1:2", word, highest)
		}
		ranks = append(ranks, chassisRank{text.Name(name), priority})
	}
	return ranks.sorted(), ranks.repeats()
}

func (r ranking) repeats() error {
	order := r.order()
	for place, name := range order {
		if slices.Contains(order[:place], name) {
			return fmt.Errorf("chassis %s is named twice in one list", name)
		}
	}
	return nil
}

// listRow identifies the row that holds a gateway's list. Gateways in one HA_Chassis_Group share it.
func listRow(gateway *cloud.Gateway) row.UUID {
	if gateway.Group != nil {
		return gateway.Group.UUID
	}
	return gateway.Raw.UUID
}

// writes gives this list to a gateway, and to the external ports that follow it, wherever it differs.
func (r ranking) writes(snapshot *cloud.Snapshot, gateway *cloud.Gateway) []row.Write {
	var writes []row.Write
	if !slices.Equal(rankingOf(gateway), r) {
		writes = append(writes, r.replace(gateway.Ranks, row.SetPriorities{Port: gateway.Raw, Group: gateway.Group}))
	}
	for _, group := range r.differingFollowers(snapshot, gateway) {
		writes = append(writes, r.writeGroup(group))
	}
	return writes
}

func (r ranking) replace(have []cloud.Rank, write row.SetPriorities) row.Write {
	write.Want = make(map[string]int, len(r))
	for _, rank := range have {
		write.Have = append(write.Have, rank.Raw)
	}
	for _, rank := range r {
		write.Want[string(rank.chassis)] = rank.priority
	}
	return write
}

// winner is the chassis that OVN will choose: the highest that is running, and of equals the last by name.
// It is empty if none is known to be running.
func (r ranking) winner(snapshot *cloud.Snapshot) text.Name {
	best := chassisRank{priority: -1}
	for _, rank := range r {
		if rank.priority >= best.priority && snapshot.ChassisNamed(rank.chassis).Running() {
			best = rank
		}
	}
	return best.chassis
}

// expected is the chassis that verification waits for. Unlike winner, it does not skip a first chassis that is suspect
// or silent: one that fails to claim its gateways becomes suspect, and the move would then count as done.
func (r ranking) expected(snapshot *cloud.Snapshot) text.Name {
	if len(r) > 0 {
		if first := snapshot.ChassisNamed(r[0].chassis); first != nil && (first.State == cloud.ChassisSuspect || first.State == cloud.ChassisSilent) {
			return first.Name
		}
	}
	return r.winner(snapshot)
}

// differences says how a gateway differs from this list, or that it is not on the chassis that the list chooses.
func (r ranking) differences(snapshot *cloud.Snapshot, gateway *cloud.Gateway) []string {
	label := fmt.Sprintf("gateway %s of router %s", gateway.Label(), gateway.RouterName)
	if now := rankingOf(gateway); !slices.Equal(now, r) {
		return []string{fmt.Sprintf("%s has %s, and should have %s", label, now, r)}
	}
	for _, group := range followersOf(snapshot, gateway) {
		if differences := r.groupDifferences(snapshot, group); differences != nil && len(group.Ports) > 0 {
			return differences
		}
	}
	switch winner := r.expected(snapshot); {
	case winner == "" || gateway.Active == winner:
		return nil
	case gateway.Active == "":
		return []string{fmt.Sprintf("%s has not been claimed by %s", label, winner)}
	case r.tied():
		return nil
	default:
		return []string{fmt.Sprintf("%s is still active on %s, and not on %s", label, gateway.Active, winner)}
	}
}
