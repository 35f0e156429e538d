package plan

type draft struct{}

func memberEdits() []*Edit   { return nil }
func poolEdits() []*Edit     { return nil }
func monitorEdits() []*Edit  { return nil }
func listenerEdits() []*Edit { return nil }
func balancerEdits() []*Edit { return nil }
func repairEdits() []*Edit   { return nil }
