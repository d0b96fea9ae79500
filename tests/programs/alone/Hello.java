import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

public class Hello {
    public static void main(String[] arguments) throws Exception {
        Files.writeString(Path.of(System.getenv("PIDS")), ProcessHandle.current().pid() + "\n",
                          StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        System.out.println(System.getenv("JAVA_TOOL_OPTIONS"));
        System.err.println("to standard error");
        System.exit(5);
    }
}
