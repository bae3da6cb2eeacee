<?xml version="1.0"?>
<opencv_stoÿþÃ a>