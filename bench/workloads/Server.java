// An HTTP server that renders a sorted table for each request: Server PORT.
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;

public class Server {
    static final Pattern VOWELS = Pattern.compile("[aeiou]+");

    static List<Map<String, Object>> makeRows(Random random) {
        List<Map<String, Object>> rows = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            Map<String, Object> row = new TreeMap<>();
            row.put("id", i);
            row.put("name", Long.toString(random.nextLong(), 36));
            row.put("price", random.nextInt(100000) / 100.0);
            rows.add(row);
        }
        rows.sort(Comparator.comparing(row -> (String)row.get("name")));
        return rows;
    }

    static String render(List<Map<String, Object>> rows) {
        StringBuilder page = new StringBuilder("<table>");
        for (Map<String, Object> row : rows) {
            page.append("<tr>");
            for (Object cell : row.values())
                page.append("<td>").append(VOWELS.matcher(cell.toString()).replaceAll("<b>$0</b>"));
        }
        return page.toString();
    }

    static void handle(HttpExchange exchange) throws IOException {
        byte[] body = render(makeRows(new Random())).getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(200, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    public static void main(String[] arguments) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        int port = Integer.parseInt(arguments[0]);
        HttpServer server =
            HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        server.createContext("/", Server::handle);
        server.setExecutor(Executors.newFixedThreadPool(4));
        server.start();
        System.out.println("ready");
    }
}
