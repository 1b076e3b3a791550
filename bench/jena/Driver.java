import java.io.PrintStream;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.jena.graph.Graph;
import org.apache.jena.graph.Node;
import org.apache.jena.graph.NodeFactory;
import org.apache.jena.graph.Triple;
import org.apache.jena.query.Query;
import org.apache.jena.query.QueryFactory;
import org.apache.jena.reasoner.InfGraph;
import org.apache.jena.reasoner.rulesys.BuiltinRegistry;
import org.apache.jena.reasoner.rulesys.GenericRuleReasoner;
import org.apache.jena.reasoner.rulesys.Rule;
import org.apache.jena.reasoner.rulesys.RuleContext;
import org.apache.jena.reasoner.rulesys.builtins.BaseBuiltin;
import org.apache.jena.riot.RDFDataMgr;
import org.apache.jena.riot.system.StreamRDFBase;
import org.apache.jena.sparql.core.Quad;
import org.apache.jena.sparql.exec.QueryExec;

/**
 * Jena in process, with the command line and output of bench/drivers/driver.h. RULES is a .rules
 * file for the forward RETE engine, or a .rq file to run again after each event.
 *
 * <p>A comment "window: N" in it keeps each event's triples in the graph for N events. A triple has
 * no place for its stream, so the predicates of stream 1 end in "_1". The time is this thread's CPU
 * time and the collector's.
 */
public final class Driver {
  private record Reading(Node sensor, int value) {}

  private final List<List<Triple>> events = new ArrayList<>();
  private final PrintStream out = new PrintStream(System.out, false);
  private boolean printsRows;
  private long rows;
  private Set<List<Node>> lastResult = Set.of();

  private void emit(Object... values) {
    rows++;
    for (int i = 0; printsRows && i < values.length; i++) {
      boolean isLiteral = values[i] instanceof Node node && node.isLiteral();
      out.print(isLiteral ? ((Node) values[i]).getLiteralLexicalForm() : values[i]);
      out.print(i + 1 < values.length ? '\t' : '\n');
    }
  }

  private static void defineAction(String name, Consumer<Node[]> action) {
    BuiltinRegistry.theRegistry.register(
        new BaseBuiltin() {
          @Override
          public String getName() {
            return name;
          }

          @Override
          public void headAction(Node[] arguments, int length, RuleContext context) {
            Node[] values = new Node[length];
            for (int i = 0; i < length; i++) values[i] = getArg(i, arguments, context);
            action.accept(values);
          }
        });
  }

  /** The rule language has no aggregates, so an action keeps the window and its running totals. */
  private final class MovingAverage {
    private final ArrayDeque<Reading> window = new ArrayDeque<>();
    private final Map<Node, long[]> totals = new HashMap<>();

    void enter(Node[] arguments) {
      Reading entering = new Reading(arguments[0], integer(arguments[1]));
      window.add(entering);
      Reading leaving = window.size() > integer(arguments[2]) ? window.remove() : null;
      if (leaving != null && leaving.sensor.equals(entering.sensor)) {
        change(entering.sensor, entering.value - leaving.value, 0);
        return;
      }
      if (leaving != null) change(leaving.sensor, -leaving.value, -1);
      change(entering.sensor, entering.value, 1);
    }

    private void change(Node sensor, long bySum, long byCount) {
      long[] total = totals.computeIfAbsent(sensor, key -> new long[2]);
      long sum = total[0] + bySum;
      long count = total[1] + byCount;
      if (count > 0 && (total[1] == 0 || sum * total[1] != total[0] * count)) {
        emit(sensor, (double) sum / count);
      }
      total[0] = sum;
      total[1] = count;
    }

    private static int integer(Node literal) {
      return ((Number) literal.getLiteralValue()).intValue();
    }
  }

  private Graph reasonOver(Graph data, String path) {
    defineAction("emit", values -> emit((Object[]) values));
    defineAction("average", new MovingAverage()::enter);
    GenericRuleReasoner reasoner = new GenericRuleReasoner(Rule.rulesFromURL("file:" + path));
    reasoner.setMode(GenericRuleReasoner.FORWARD_RETE);
    InfGraph graph = reasoner.bind(data);
    graph.prepare();
    return graph;
  }

  /** Emits the rows that the last run did not give; with no window, all rows. */
  private void runAgain(Query query, Graph graph, int window) {
    Set<List<Node>> result = new HashSet<>();
    try (QueryExec execution = QueryExec.graph(graph).query(query).build()) {
      execution
          .select()
          .forEachRemaining(
              row -> result.add(query.getProjectVars().stream().map(row::get).toList()));
    }
    for (List<Node> row : result) {
      if (window == 1 || !lastResult.contains(row)) emit(row.toArray());
    }
    lastResult = result;
  }

  private void readEvents(String path, int streams) {
    RDFDataMgr.parse(
        new StreamRDFBase() {
          private Node name;

          @Override
          public void quad(Quad quad) {
            if (!quad.getGraph().equals(name)) events.add(new ArrayList<>());
            name = quad.getGraph();
            int stream = (events.size() - 1) % streams;
            Node predicate = quad.getPredicate();
            if (stream > 0) predicate = NodeFactory.createURI(predicate.getURI() + "_" + stream);
            events
                .get(events.size() - 1)
                .add(Triple.create(quad.getSubject(), predicate, quad.getObject()));
          }
        },
        path);
  }

  private static double cpuSeconds() {
    double seconds = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e9;
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      seconds += collector.getCollectionTime() / 1e3;
    }
    return seconds;
  }

  private void run(boolean wantsRows, int warmUp, String rules, Graph data) throws Exception {
    String text = Files.readString(Path.of(rules));
    Matcher comment = Pattern.compile("# window: (\\d+)").matcher(text);
    int window = comment.find() ? Integer.parseInt(comment.group(1)) : 1;
    Query query = rules.endsWith(".rq") ? QueryFactory.create(text) : null;
    Graph graph = query == null ? reasonOver(data, rules) : data;
    System.gc(); // so that moving the parsed events is not charged to the run
    double start = 0;
    for (int n = 0; n < events.size(); n++) {
      if (n == warmUp) {
        rows = 0;
        printsRows = wantsRows;
        start = cpuSeconds();
      }
      if (n >= window) events.get(n - window).forEach(graph::delete);
      events.get(n).forEach(graph::add);
      // A query over a long window is slow: a few runs warm it up.
      if (query != null && (window == 1 || n >= warmUp - 100)) runAgain(query, graph, window);
    }
    out.printf(
        "{\"events\": %d, \"rows\": %d, \"seconds\": %s, \"heap\": 0}%n",
        events.size() - warmUp, rows, cpuSeconds() - start);
    out.flush();
  }

  public static void main(String[] arguments) throws Exception {
    Driver driver = new Driver();
    driver.readEvents(arguments[1], Integer.parseInt(arguments[2]));
    driver.run(
        arguments[0].equals("rows"),
        Integer.parseInt(arguments[3]),
        arguments[4],
        RDFDataMgr.loadGraph(arguments[5]));
  }
}
