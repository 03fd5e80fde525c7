public static class Text
{
    public static int CountLines(string text)
    {
        int lines = 1;
        foreach (char each in text)
            if (each == '\n') lines++;
        return lines;
    }
}
