package cloud

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// Records is what the APIs and the hosts have told a builder, or what they have told it since some earlier Records.
// Recordings and snapshots keep it as JSON.
type Records struct {
	Link      *APILink                            `json:"link,omitempty"`
	Directory *api.Directory                      `json:"directory,omitempty"`
	Balancers map[api.ID]Record[api.BalancerTree] `json:"balancers,omitempty"`
	Routers   map[api.ID]Record[api.RouterTree]   `json:"routers,omitempty"`
	Networks  map[api.ID]Record[api.NetworkTree]  `json:"networks,omitempty"`
	// Groups is by the name of the port group.
	Groups map[api.ID]Record[api.GroupTree] `json:"groups,omitempty"`
	Hosts  map[text.Name]HostRecord         `json:"hosts,omitempty"`
	Listed map[Kind]time.Time               `json:"listed,omitempty"`
	// Loaded is when the rows arrived that the records were read after.
	Loaded time.Time `json:"loaded,omitzero"`
	// Whole is Loaded for the networks and groups, whose rows arrive last.
	Whole time.Time `json:"whole,omitzero"`
	// Unproven comes from watching, not from an API. It is kept here because the rows alone do not show it. It is ordered.
	Unproven []UnprovenSession `json:"unproven,omitempty"`
}

// UnprovenSession is a BFD session that has moved, and has had no status since.
type UnprovenSession struct {
	Port   string    `json:"port"`
	Peer   string    `json:"peer"`
	Status string    `json:"status"`
	Moved  time.Time `json:"moved"`
}

// Compare orders sessions by port and peer.
func (u UnprovenSession) Compare(other UnprovenSession) int {
	return cmp.Or(cmp.Compare(u.Port, other.Port), cmp.Compare(u.Peer, other.Peer))
}

// Record is one object as it was read. Its tree is nil if the API does not have it.
type Record[Tree any] struct {
	Tree *Tree     `json:"tree"`
	Read time.Time `json:"read"`
	// Overtaken is when its rows changed, if that was after Read.
	Overtaken time.Time `json:"overtaken,omitzero"`
}

// Since returns what is new in r, and whether anything is.
func (r Records) Since(earlier Records, now time.Time) (Records, bool) {
	news := Records{Balancers: recordsSince(earlier.Balancers, r.Balancers, now), Routers: recordsSince(earlier.Routers, r.Routers, now)}
	news.Networks, news.Groups = recordsSince(earlier.Networks, r.Networks, now), recordsSince(earlier.Groups, r.Groups, now)
	news.Hosts = reportsSince(earlier.Hosts, r.Hosts)
	if !reflect.DeepEqual(r.Link, earlier.Link) || !maps.Equal(r.Listed, earlier.Listed) {
		news.Link, news.Listed = r.Link, r.Listed
	}
	if r.Directory != earlier.Directory {
		news.Directory = r.Directory
	}
	for _, session := range r.Unproven {
		if _, known := slices.BinarySearchFunc(earlier.Unproven, session, UnprovenSession.Compare); !known {
			news.Unproven = append(news.Unproven, session)
		}
	}
	return news, news.Link != nil || news.Directory != nil || len(news.Balancers)+len(news.Routers)+len(news.Networks)+len(news.Groups)+len(news.Unproven)+len(news.Hosts) > 0
}

func recordsSince[Tree any](earlier, records map[api.ID]Record[Tree], now time.Time) map[api.ID]Record[Tree] {
	news := map[api.ID]Record[Tree]{}
	for id, record := range records {
		if was := earlier[id]; was.Tree != record.Tree || !was.Read.Equal(record.Read) {
			news[id] = Record[Tree]{Tree: record.Tree, Read: record.Read}
		}
	}
	for id, was := range earlier {
		if _, kept := records[id]; !kept && was.Tree != nil {
			news[id] = Record[Tree]{Read: now}
		}
	}
	return news
}
