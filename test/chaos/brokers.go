package main

import (
	"context"
	"net"

	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/test/rig"
)

// broker is a real one. It is spared, since what it has accepted is not ours to keep.
type broker struct {
	protocol string
	// key and channel are its entry in an SOPConfig.
	key     adapterplan.Key
	channel string
	// trigger has the keys of an SOP's trigger, with a %s for the topic.
	trigger string
	// publish returns once the broker has the message.
	publish func(ctx context.Context, topic, id, body string) error
}

// startBrokers leaves out those that are not installed.
func startBrokers(ctx context.Context, r *rig.Rig, o options) (map[way]broker, error) {
	kinds := []struct {
		via           way
		name, program string
		start         func(context.Context, *rig.Rig, string) (broker, error)
	}{
		{byMQTT, "MQTT", o.mosquitto, startMosquitto},
		{byAMQP, "AMQP", o.rabbitmq, startRabbitMQ},
	}
	brokers := map[way]broker{}
	for _, kind := range kinds {
		program, err := rig.FindService(kind.name, kind.program)
		if err != nil {
			return nil, err
		}
		if program == "" {
			continue
		}
		brokers[kind.via], err = kind.start(ctx, r, program)
		if err != nil {
			return nil, err
		}
	}
	return brokers, nil
}

// dial waits until a server listens.
func dial(ctx context.Context, name, address string) (connection net.Conn, err error) {
	err = await(ctx, name, func() bool {
		connection, err = net.Dial("tcp", address)
		return err == nil
	})
	return connection, err
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address) // It is well-formed.
	return port
}
