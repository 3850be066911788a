import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.apache.kafka.streams.state.Stores;

/**
 * The benchmark's job in Kafka Streams: WindowedCount BROKERS NAME FOLDER.
 *
 * <p>It is tuned for CPU: the store is in memory, the cache holds every key, and commits are a second apart.
 */
public final class WindowedCount {
  public record Event(String kind, String page, int millis, long session) {}

  private static final ObjectReader EVENTS = new ObjectMapper().readerFor(Event.class);

  private static boolean isClick(byte[] json) {
    try {
      return "click".equals(EVENTS.<Event>readValue(json).kind());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void main(String[] arguments) {
    String name = arguments[1];
    Duration minute = Duration.ofMinutes(1);
    StreamsBuilder job = new StreamsBuilder();
    job.stream(name + "-in", Consumed.with(Serdes.String(), Serdes.ByteArray()))
        .filter((user, json) -> isClick(json))
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeAndGrace(minute, minute))
        .count(Materialized.as(Stores.inMemoryWindowStore("counts", minute.multipliedBy(2), minute, false)))
        .toStream()
        .mapValues(count -> ("{\"N\":" + count + "}").getBytes(StandardCharsets.UTF_8))
        .to(name + "-out",
            Produced.with(WindowedSerdes.timeWindowedSerdeFrom(String.class, minute.toMillis()),
                Serdes.ByteArray()));

    Properties settings = new Properties();
    settings.put("bootstrap.servers", arguments[0]);
    settings.put("application.id", name);
    settings.put("state.dir", arguments[2]);
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("commit.interval.ms", 1000);
    settings.put("statestore.cache.max.bytes", 64 << 20);
    settings.put("consumer.max.poll.records", 10000);
    settings.put("producer.batch.size", 256 << 10);
    settings.put("producer.transaction.timeout.ms", 60000);
    KafkaStreams streams = new KafkaStreams(job.build(), settings);
    streams.setStateListener((state, before) -> System.out.println(state));
    streams.start();
  }
}
