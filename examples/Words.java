// Counts the distinct words of a made-up text, the slow way.
import java.util.ArrayList;
import java.util.List;

public class Words {
    static List<String> split(int count) {
        List<String> words = new ArrayList<>();
        for (int i = 0; i < count; i++)
            words.add("word" + i * 7919 % 6000);
        return words;
    }

    static List<String> dedupe(List<String> words) {
        List<String> kept = new ArrayList<>();
        for (String word : words)
            if (!kept.contains(word))
                kept.add(word);
        return kept;
    }

    public static void main(String[] arguments) {
        System.out.println(dedupe(split(60000)).size() + " distinct words");
    }
}
