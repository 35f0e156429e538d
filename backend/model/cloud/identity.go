package cloud

// Identity tells one cloud's northbound database from another's. It is zero until that has loaded.
type Identity struct {
	// NB is the UUID of the NB_Global row, which holds however the database is reached. A restore changes it.
	NB string `json:"nb,omitempty"`
	// Mark is the MAC prefix and the probes' MAC, which northd chooses at random, once. A restore keeps them.
	Mark string `json:"mark,omitempty"`
}

// Same reports whether both are of one database, or of one and its restored backup.
func (i Identity) Same(other Identity) bool {
	return i.NB == other.NB || i.Mark != "" && i.Mark == other.Mark
}
