package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rabbitmq/amqp091-go"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/test/rig"
)

const (
	rabbitConfig = `listeners.tcp.1 = %s
disk_free_limit.absolute = 1MB
`
	exchange = "amq.topic"
)

func startRabbitMQ(ctx context.Context, r *rig.Rig, program string) (broker, error) {
	address, err := runRabbitMQ(ctx, r, program)
	if err != nil {
		return broker{}, err
	}
	// Without a user, a client is the broker's guest, who is let in on loopback.
	url := "amqp://" + address
	var connection *amqp091.Connection
	err = await(ctx, "RabbitMQ", func() bool {
		connection, err = amqp091.Dial(url)
		return err == nil
	})
	if err != nil {
		return broker{}, err
	}
	channel, err := connection.Channel()
	if err != nil {
		return broker{}, err
	}
	publish := func(ctx context.Context, key, id, body string) error {
		message := amqp091.Publishing{MessageId: id, Body: []byte(body)}
		confirmation, err := channel.PublishWithDeferredConfirm(exchange, key, false, false, message)
		if err != nil {
			return err
		}
		taken, err := confirmation.WaitContext(ctx)
		if err == nil && !taken {
			return errors.New("the broker did not take the message")
		}
		return err
	}
	return broker{
		protocol: "AMQP",
		key:      "amqp.chaos",
		channel:  fmt.Sprintf(`{url: %q, exchange: %s}`, url, exchange),
		trigger:  "type = 'amqp'\nrouting_key = '%s'",
		publish:  publish,
	}, channel.Confirm(false)
}

// runRabbitMQ starts the server, and returns the address where it will listen.
func runRabbitMQ(ctx context.Context, r *rig.Rig, program string) (string, error) {
	addresses, err := devcluster.FreeAddresses(3)
	if err != nil {
		return "", err
	}
	address, mapper, distribution := addresses[0], addresses[1], addresses[2]
	dir := filepath.Join(r.Dir, "rabbitmq")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	config := filepath.Join(dir, "rabbitmq.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, rabbitConfig, address), 0o600); err != nil {
		return "", err
	}

	// It gets a port mapper of its own, which Erlang would otherwise start and leave running.
	erlang := filepath.Join(filepath.Dir(program), "..", "..", "..", "bin")
	epmd := filepath.Join(erlang, "epmd")
	if _, err := r.Run("epmd", epmd, "-address", "127.0.0.1", "-port", portOf(mapper)); err != nil {
		return "", err
	}
	connection, err := dial(ctx, "Erlang's port mapper", mapper)
	if err != nil {
		return "", err
	}
	defer connection.Close()

	_, err = r.Run("rabbitmq", "env",
		"PATH="+erlang+":"+os.Getenv("PATH"),
		"HOME="+dir,
		"LANG=C.UTF-8",
		"ERL_EPMD_ADDRESS=127.0.0.1",
		"ERL_EPMD_PORT="+portOf(mapper),
		"RABBITMQ_NODENAME=chaos@localhost",
		"RABBITMQ_DIST_PORT="+portOf(distribution),
		"RABBITMQ_CONFIG_FILE="+config,
		"RABBITMQ_MNESIA_BASE="+dir,
		"RABBITMQ_LOG_BASE="+dir,
		"RABBITMQ_ENABLED_PLUGINS_FILE="+filepath.Join(dir, "plugins"),
		// The script then becomes the server, so that no process outlives it.
		"RUNNING_UNDER_SYSTEMD=true",
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=+S 1 +sbwt none -kernel inet_dist_use_interface {127,0,0,1}",
		program,
	)
	return address, err
}
