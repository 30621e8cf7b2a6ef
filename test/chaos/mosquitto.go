package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/eclipse/paho.golang/paho"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/test/rig"
)

const mosquittoConfig = `user root
allow_anonymous true
max_queued_messages 0
listener %s 127.0.0.1
`

func startMosquitto(ctx context.Context, r *rig.Rig, program string) (broker, error) {
	addresses, err := devcluster.FreeAddresses(1)
	if err != nil {
		return broker{}, err
	}
	address := addresses[0]
	config := filepath.Join(r.Dir, "mosquitto.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, mosquittoConfig, portOf(address)), 0o600); err != nil {
		return broker{}, err
	}
	if _, err := r.Run("mosquitto", program, "-c", config); err != nil {
		return broker{}, err
	}
	connection, err := dial(ctx, "Mosquitto", address)
	if err != nil {
		return broker{}, err
	}
	publisher := paho.NewClient(paho.ClientConfig{Conn: connection})
	_, err = publisher.Connect(ctx, &paho.Connect{CleanStart: true})
	publish := func(ctx context.Context, topic, id, body string) error {
		properties := &paho.PublishProperties{User: paho.UserProperties{{Key: "message-id", Value: id}}}
		message := &paho.Publish{QoS: 1, Topic: topic, Payload: []byte(body), Properties: properties}
		_, err := publisher.Publish(ctx, message)
		return err
	}
	return broker{
		protocol: "MQTT",
		key:      "mqtt.chaos",
		channel:  fmt.Sprintf(`{url: "mqtt://%s"}`, address),
		trigger:  "type = 'mqtt'\ntopic = '%s'",
		publish:  publish,
	}, err
}
