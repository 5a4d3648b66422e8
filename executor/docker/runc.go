package docker

import "context"

// RuncVersion returns the version of runc that the engine reports. It is empty if
// the engine names none, as when it uses another runtime.
func RuncVersion(ctx context.Context) (string, error) {
	engine, err := connect(ctx)
	if err != nil {
		return "", err
	}
	defer engine.Close()
	ctx, cancel := context.WithTimeout(ctx, muteTime)
	defer cancel()
	server, err := engine.ServerVersion(ctx)
	for _, component := range server.Components {
		if component.Name == "runc" {
			return component.Version, nil
		}
	}
	return "", err
}
