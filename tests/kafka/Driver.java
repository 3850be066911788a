import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Scanner;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Feeds and checks the contenders of the benchmark: Driver BROKERS. It takes commands on standard input, and
 * answers each with "done".
 *
 * <p>Records are loaded in a transaction, so a contender gets them all at once when that commits.
 */
public final class Driver {
  private static final int PARTITIONS = 6;
  private static final int USERS = 10_000;
  private static final int RECORDS_PER_MILLISECOND = 10;

  private final String brokers;
  private final Admin admin;
  private final KafkaProducer<String, String> producer;
  private final long start = System.currentTimeMillis() - Duration.ofDays(1).toMillis();
  private final Map<Integer, Long> ends = new HashMap<>();
  private Random random;
  private String name;
  private long records;
  private long clicks;

  private Driver(String brokers) {
    this.brokers = brokers;
    admin = Admin.create(Map.of("bootstrap.servers", brokers));
    producer = new KafkaProducer<>(
        Map.of("bootstrap.servers", brokers, "transactional.id", "driver", "transaction.timeout.ms", 900_000,
            "batch.size", 256 << 10, "linger.ms", 100),
        new StringSerializer(), new StringSerializer());
    producer.initTransactions();
  }

  private void begin(String contender) throws Exception {
    name = contender;
    random = new Random(1);
    records = clicks = 0;
    admin.createTopics(List.of(new NewTopic(name + "-in", PARTITIONS, (short) 1),
        new NewTopic(name + "-out", PARTITIONS, (short) 1))).all().get();
  }

  private void load(long count) {
    producer.beginTransaction();
    for (long end = records + count; records < end; ++records) {
      boolean isClick = random.nextInt(10) != 0;
      clicks += isClick ? 1 : 0;
      String json = "{\"kind\":\"" + (isClick ? "click" : "view") + "\",\"page\":\"/products/"
          + random.nextInt(USERS) + "\",\"millis\":" + random.nextInt(2000) + ",\"session\":"
          + random.nextInt(Integer.MAX_VALUE) + "}";
      producer.send(new ProducerRecord<>(name + "-in", null, start + records / RECORDS_PER_MILLISECOND,
          "user" + random.nextInt(USERS), json), (sent, error) -> ends.put(sent.partition(), sent.offset()));
    }
    producer.flush();
  }

  /** Commits the load, and waits until the contender has committed all of it. */
  private void release() throws Exception {
    producer.commitTransaction();
    while (true) {
      var committed = admin.listConsumerGroupOffsets(name).partitionsToOffsetAndMetadata().get();
      if (ends.entrySet().stream().allMatch(end -> {
        var offset = committed.get(new TopicPartition(name + "-in", end.getKey()));
        return offset != null && offset.offset() > end.getValue();
      })) return;
      Thread.sleep(100);
    }
  }

  /** The last counts of all keys and windows must come to the number of clicks. */
  private void check() throws Exception {
    try (var consumer = new KafkaConsumer<>(
             Map.<String, Object>of("bootstrap.servers", brokers, "isolation.level", "read_committed",
                 "auto.offset.reset", "earliest"),
             new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(ends.keySet().stream().map(number -> new TopicPartition(name + "-out", number)).toList());
      Map<ByteBuffer, Long> counts = new HashMap<>();
      long sum = 0;
      while (sum < clicks) {
        var batch = consumer.poll(Duration.ofSeconds(30));
        if (batch.isEmpty()) break;
        for (var record : batch) {
          String json = new String(record.value(), StandardCharsets.UTF_8);
          long count = Long.parseLong(json.substring(json.indexOf(':') + 1, json.length() - 1));
          Long before = counts.put(ByteBuffer.wrap(record.key()), count);
          sum += count - (before == null ? 0 : before);
        }
      }
      if (sum != clicks) throw new IllegalStateException(name + " has counted " + sum + " of " + clicks);
    }
  }

  public static void main(String[] arguments) {
    try {
      Driver driver = new Driver(arguments[0]);
      for (Scanner commands = new Scanner(System.in); commands.hasNext(); System.out.println("done")) {
        switch (commands.next()) {
          case "begin" -> driver.begin(commands.next());
          case "load" -> driver.load(commands.nextLong());
          case "release" -> driver.release();
          case "check" -> driver.check();
          case "end" -> driver.admin.deleteTopics(List.of(driver.name + "-in")).all().get();
          default -> throw new IllegalArgumentException("unknown command");
        }
      }
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1);
    }
  }
}
