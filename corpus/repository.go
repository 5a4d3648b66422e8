package corpus

func repository(string, bool) Fixture { return Standard() }
