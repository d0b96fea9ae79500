// Runs javac with these arguments again and again, as a build's daemon does. It prints a line
// after each run.
import javax.tools.ToolProvider;

public class Compiles {
    public static void main(String[] arguments) {
        while (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) == 0)
            System.out.println("compiled");
    }
}
