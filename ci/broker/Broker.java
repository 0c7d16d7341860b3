import module java.base;

import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;

/** One Apache Kafka node on loopback, with the topic `empty`. Arguments: an empty directory, and the port. */
void main(String[] args) throws Exception {
    var directory = Path.of(args[0]);
    var port = Integer.parseInt(args[1]);
    var address = "127.0.0.1:" + port;
    var controller = "127.0.0.1:" + (port + 1);

    var settings = new Properties();
    settings.putAll(Map.of(
            "process.roles", "broker,controller",
            "node.id", "1",
            "listeners", "PLAINTEXT://" + address + ",CONTROLLER://" + controller,
            "controller.listener.names", "CONTROLLER",
            "controller.quorum.voters", "1@" + controller,
            "offsets.topic.num.partitions", "1",
            "offsets.topic.replication.factor", "1",
            // The default of 128 MiB would be most of the heap.
            "log.cleaner.dedupe.buffer.size", "4194304",
            "log.dirs", directory.resolve("data").toString()));
    var file = directory.resolve("server.properties");
    try (var writer = Files.newBufferedWriter(file)) {
        settings.store(writer, null);
    }
    // A random id may start with a dash, so it is joined to its option.
    String[] format = {"format", "--cluster-id=" + Uuid.randomUuid(), "--config", file.toString()};
    StorageTool.execute(format, new PrintStream(OutputStream.nullOutputStream()));

    var server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    server.startup();
    try (var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", address))) {
        admin.createTopics(List.of(new NewTopic("empty", 1, (short) 1))).all().get();
    }
    IO.println(address);
    server.awaitShutdown();
}
