"""Readings from an MQTT broker and from OPC UA servers.

    mqtt.listener ─────┐
                       ├─► inbox ─► intake (timing, rows) ─► plant.readings.receive
    opcua.subscription ┘

A connector turns what arrives into `samples`, and commits them to the inbox many at a time, which
is quick enough to acknowledge by. The intake makes rows of them, a machine at a time.
"""
