package sandbox

// StopsAllChanges reports whether the tier keeps commands from every kind of change to what
// they may only read: to modes, owners, times and attributes as well as to content and names.
func (t Tier) StopsAllChanges() bool { return t == TierNamespaces }
